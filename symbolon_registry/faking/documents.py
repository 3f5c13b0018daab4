"""The fake of a document, which replays its rows."""

import builtins
import copy
import re
from collections.abc import Callable, Sequence
from typing import Any

from symbolon_registry.artifacts.archive import Archive
from symbolon_registry.document.replay import NoRowError, RowReplay
from symbolon_registry.engine.calls.exceptions import rebuild_exception
from symbolon_registry.faking.answers import Answers, UnexpectedCall
from symbolon_registry.faking.conventions import converted
from symbolon_registry.faking.fake import Fake


class RowAnswers(Answers):
    def __init__(self, archive: Archive, in_use: Sequence[str] | None) -> None:
        from symbolon_registry.document.reading import read_document  # It loads the Markdown parser.

        self.alias = archive.identity.alias
        self._replay = RowReplay(self.alias, read_document(archive.files), in_use)
        self.errors = {name: _error_class(name) for name in self._replay.errors}

    def answer(self, value: Any) -> Any:
        match value:
            case {"call": str(part), "args": list(arguments), **others} if not others:
                try:
                    row = self._replay.answer(part, arguments)
                except NoRowError as error:
                    raise UnexpectedCall(str(error)) from None
                if row.raises:
                    raise self.errors[row.raises](row.raises)
                return copy.deepcopy(row.output)
        raise UnexpectedCall(f'{self.alias} is a document, so a call is {{"call": PART, "args": [...]}}')


class DocumentFake(Fake):
    """Has a method for each part: `fake.encode(1)` is short for `fake({"call": "encode", "args": [1]})`."""

    errors: dict[str, type[Exception]]
    """The class that is raised for each error of the document, such as `TooLong` for `too-long`."""

    def __init__(self, archive: Archive, in_use: Sequence[str] | None) -> None:
        super().__init__(rows := RowAnswers(archive, in_use))
        self.errors = rows.errors

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)

        def call(*arguments: Any, **named: Any) -> Any:
            if named:
                alias = self._answers.alias
                raise UnexpectedCall(f"the fake of {alias} takes arguments by position, as its rows do")
            return self({"call": name, "args": converted(self._answers, arguments)})

        return call

    def close(self, *arguments: Any) -> Any:
        """Call the part of this name. There is no process to end."""
        return self.__getattr__("close")(*arguments)


def _error_class(name: str) -> type[Exception]:
    """Find the built-in class of a document's error, or make a `ValueError` that is named after it."""
    class_name = "".join(word[:1].upper() + word[1:] for word in re.split(r"[-_]", name.rpartition(".")[2]))
    # UnicodeDecodeError and its kin cannot be made from a message alone.
    if name[0].isupper() and hasattr(builtins, name) and "Unicode" not in name:
        return type(rebuild_exception([name], name))
    return type(class_name, (ValueError,), {})
