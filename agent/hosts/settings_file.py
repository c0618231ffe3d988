"""One of a host's settings files, in JSON or TOML. What mem does not change stays as it was."""

import json
import os
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from agent.hosts import json_text
from agent.hosts.catalog import Host
from memory import InputError
from memory.system.disk import write_atomically
from memory.text.encoding import BOM, decode_verbatim

Document = MutableMapping[str, Any]


class LayoutError(ValueError):
    """A setting that mem has to change is not of the type that the host documents."""


@dataclass(frozen=True)
class Change:
    path: Path
    before: str | None
    """None if there is no such file."""
    after: str
    fixes_encoding: bool = False

    def make(self) -> None:
        self.path.resolve().parent.mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(self.path, self.after.encode(errors="backslashreplace"), 0o600)


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    host: Host

    @property
    def is_misencoded(self) -> bool:
        """Whether it is saved so that its host can't read it, though mem can."""
        data = self._data()
        return data is not None and data != self._mark(data).encode() + decode_verbatim(data).encode(errors="replace")

    def read(self) -> Document:
        return self._parse(decode_verbatim(self._data() or b""))

    def has(self, words: str) -> bool:
        """This works on a file that can't be parsed, too."""
        with suppress(InputError):
            return words in decode_verbatim(self._data() or b"")
        return False

    def change(self, edit: Callable[[Document], None], *, fixes_encoding: bool) -> Change | None:
        """What `edit` would make of the file, or None if that means the same."""
        data = self._data()
        text = decode_verbatim(data or b"")
        document = self._parse(text)
        before = deepcopy(document)
        try:
            edit(document)
        except LayoutError as error:
            raise self._unreadable(error) from None
        if document == before and not (fixes_encoding and self.is_misencoded):
            return None
        real = self.path.resolve()
        if not os.access(next(place for place in (real, *real.parents) if place.exists()), os.W_OK):
            raise InputError(f"{self.path} can't be written. Make it writable, and try again. Nothing was changed.")
        if data is None:
            return Change(self.path, None, self._dump(document, ""))
        return Change(
            self.path, self._mark(data) + text, self._mark(data) + self._dump(document, text), self.is_misencoded
        )

    @property
    def _is_toml(self) -> bool:
        return self.path.suffix == ".toml"

    def _data(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self._unreadable(error.strerror) from error

    def _mark(self, data: bytes) -> str:
        return BOM if self.host.takes_a_bom and data.startswith(BOM.encode()) else ""

    def _parse(self, text: str) -> Document:
        try:
            if self._is_toml:
                return tomlkit.parse(text)
            plain = json_text.without_comments(text)
            document = json.loads(plain) if plain.strip() else {}
        except (ValueError, RecursionError, TOMLKitError) as error:
            raise self._unreadable(error) from None
        if plain != text and not self.host.takes_comments:
            raise self._unreadable(f"it has comments, so {self.host.title} would not run its hooks")
        if not isinstance(document, dict):
            raise self._unreadable("it is not a JSON object")
        return document

    def _dump(self, document: Document, like: str) -> str:
        newline = "\r\n" if "\r\n" in like else "\n"
        if self._is_toml:
            ending = like[len(like.rstrip()) :] if like.strip() else newline
            return tomlkit.dumps(document).replace("\r\n", "\n").rstrip().replace("\n", newline) + ending
        if not json_text.without_comments(like).strip():
            like = f"{like.strip()}{newline}{{}}".lstrip() + newline
        return json_text.changed_to(like, document)

    def _unreadable(self, cause: object) -> InputError:
        return InputError(f"{self.path} can't be read ({cause}). Fix the file, and try again. Nothing was changed.")


def table(document: Document, name: str) -> Document:
    """The table under this key, which is added if it is missing."""
    is_toml = isinstance(document, tomlkit.TOMLDocument)
    found = document.setdefault(name, tomlkit.table(is_super_table=True) if is_toml else {})
    if not isinstance(found, MutableMapping):
        raise LayoutError(f"`{name}` must hold names with their settings")
    return found
