"""Recognises the values of secret environment variables, so that no contract is made with one in it."""

from __future__ import annotations

import base64
import json
import os
import re
from urllib.parse import quote, unquote

_SECRET_NAME = re.compile(
    r"SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|TOKEN(?![A-Z])"
    r"|(API|ACCESS|PRIVATE|AUTH|APP|MASTER|SIGNING|LICENSE)KEYS?(?![A-Z])|(SSH|DB|MAIL|SMTP)PASS(?![A-Z])"
    r"|(API|ACCESS|AUTH)_TOKENS"
    r"|(?<![A-Z])(KEYS?|PASS|PW|PAT|PIN|AUTH|AUTHORIZATION|BEARER|JWT|COOKIE|CREDS|DSN|SALT|WEBHOOK)(?![A-Z])"
    r"|[_A-Z]_PWD$|CONNECTION_?STRING"
)
# Such a variable says something about a secret, and holds none.
_SETTING_NAME = re.compile(
    r"_(FILE|PATH|DIR|SOCK|TYPE|MODE|METHOD|NAME|USER|USERNAME|TTL|LENGTH|PREFIX)$|^GIT_CONFIG_KEY_"
)
_SWITCHES = ("true", "false", "none", "null")
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
# As in a URL's query, or a database's connection string.
_SECRET_PARAMETER = re.compile(r"(?i)(?:password|[;&?]pwd|secret|token|api_?key)=([^&;\s]+)")
_SHORTEST = 4
_SHORTEST_WITHIN_A_WORD = 8


class EnvironmentSecrets:
    """Remembers each secret that this process has had, since a program may load or remove one as it runs."""

    def __init__(self) -> None:
        self._variables: set[tuple[str, str]] = set()
        self._patterns: list[tuple[re.Pattern[str], str]] = []
        self._learn()

    def variable_in(self, text: str) -> str | None:
        """Name a secret variable whose value `text` holds: as it is, or as JSON, a URL or base64 has it."""
        self._learn()
        return next((name for pattern, name in self._patterns if pattern.search(text)), None)

    def _learn(self) -> None:
        for name, value in sorted(os.environ.copy().items() - self._variables):
            self._variables.add((name, value))
            self._patterns += ((_pattern_for(secret), name) for secret in _secrets_in(name, value))


def _secrets_in(name: str, value: str) -> list[str]:
    """A variable's name makes all of it secret. Under any name, a URL's password is."""
    found = [form for password in _URL_PASSWORD.findall(value) for form in (password, unquote(password))]
    found += [form for secret in _SECRET_PARAMETER.findall(value) for form in (secret, unquote(secret))]
    if _SECRET_NAME.search(name.upper()) and not _SETTING_NAME.search(name.upper()):
        # It may list several, or have a word such as "Bearer" in front.
        parts = re.split(r"[,\s]+", value)
        found += [value.strip(), *(part for part in parts if len(part) >= _SHORTEST_WITHIN_A_WORD)]
    return [each for each in dict.fromkeys(found) if len(each) >= _SHORTEST and each.lower() not in _SWITCHES]


def _pattern_for(secret: str) -> re.Pattern[str]:
    raw = os.fsencode(secret)
    forms = {secret, json.dumps(secret, ensure_ascii=False)[1:-1], quote(raw, safe="")}
    if len(secret) < _SHORTEST_WITHIN_A_WORD:
        whole = "|".join(map(re.escape, [*forms, base64.b64encode(raw).decode()]))
        return re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:{whole})(?![A-Za-z0-9])")
    # Base64 spells a text in one of three ways, by where it starts. Only whole groups of three are certain.
    for start in range(3):
        forms.add(base64.b64encode(raw[start : len(raw) - (len(raw) - start) % 3]).decode())
    return re.compile("|".join(map(re.escape, forms)), re.IGNORECASE)
