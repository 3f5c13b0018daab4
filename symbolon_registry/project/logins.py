"""Keeping passwords out of the project file, which people commit.

A binding names its service without `user:password@`. That lies among the user's credentials, under the URL.
"""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote, urlsplit

from symbolon_registry.config.credentials import read_tokens, save_token
from symbolon_registry.engine.implementation import is_url
from symbolon_registry.project.folder import ProjectFolder
from symbolon_registry.support.errors import UsageError


def without_login(impl: str) -> str:
    """Take `user:password@` out of a service's URL. Any other IMPL is returned as it is."""
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", impl) if is_url(impl) else impl


def save_login(project: ProjectFolder, impl: str) -> None:
    """If `impl` is a URL with a user or a password, save those as `symbolon login` would."""
    if (url := without_login(impl)) != impl:
        parts = urlsplit(impl)
        login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
        save_token(project.home.credentials_file, url.rstrip("/"), login)
        project.resolver.observer.warn(
            f"the password is saved in your home, and not in {project.path.name};"
            f" elsewhere, give user:password to `symbolon login {url}`"
        )


def with_saved_login(project: ProjectFolder, impl: str | list[str]) -> str | list[str]:
    """Put back into a service's URL the `user:password` that was saved for just that URL."""
    if not (isinstance(impl, str) and is_url(impl) and without_login(impl) == impl):
        return impl
    login = read_tokens(project.home.credentials_file).get(impl.rstrip("/"), "")
    user, colon, password = login.partition(":")
    return impl.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1) if colon else impl


def refuse_password(command: Sequence[str]) -> None:
    """Raise if a word of a binding's command holds a URL with a password."""
    if any(re.search(r"://[^/:@]*:[^/]+@", word) for word in command):
        hint = "have the command read it from a variable, and name that with --pass-env"
        raise UsageError(
            "the command holds a URL's password, which must not go into the project file", hint=hint
        )
