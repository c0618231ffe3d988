"""One of a host's settings files, in JSON or TOML. What mem does not change stays as it was, as far as JSON allows."""

import json
import os
import re
from collections.abc import Callable, MutableMapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memory import InputError
from memory.system.disk import write_atomically
from memory.text.encoding import decode_verbatim

Document = MutableMapping[str, Any]
INDENT = re.compile(r"^[ \t]+(?=\")", re.MULTILINE)


class LayoutError(ValueError):
    """A setting that mem has to change is not of the type that the host documents."""


@dataclass(frozen=True)
class Change:
    path: Path
    before: str | None
    """None if there is no such file."""
    after: str

    def make(self) -> None:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(self.path, self.after.encode(errors="backslashreplace"), 0o600)


def read(path: Path) -> Document:
    return _parse(path, _text_of(path))


def change_of(path: Path, edit: Callable[[Document], None]) -> Change | None:
    """What `edit` would make of the file, or None if that means the same."""
    text = _text_of(path)
    document = _parse(path, text)
    before = deepcopy(document)
    try:
        edit(document)
    except LayoutError as error:
        raise _unreadable(path, error) from None
    if document == before:
        return None
    nearest = next(place for place in (path.resolve(), *path.resolve().parents) if place.exists())
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{path} can't be written. Make it writable, and try again. Nothing was changed.")
    return Change(path, text, _dump(path, document, text or ""))


def table(document: Document, name: str) -> Document:
    """It is added if it is missing."""
    is_toml = isinstance(document, tomlkit.TOMLDocument)
    found = document.setdefault(name, tomlkit.table(is_super_table=True) if is_toml else {})
    if not isinstance(found, MutableMapping):
        raise LayoutError(f"`{name}` must hold names with their settings")
    return found


def _text_of(path: Path) -> str | None:
    try:
        return decode_verbatim(path.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _unreadable(path, error.strerror) from error


def _parse(path: Path, text: str | None) -> Document:
    try:
        if path.suffix == ".toml":
            return tomlkit.parse(text or "")
        document = json.loads(text) if text and text.strip() else {}
    except (ValueError, RecursionError, TOMLKitError) as error:
        has_comment = path.suffix == ".json" and re.search(r"^\s*/[/*]|\s//\s", text or "", re.MULTILINE)
        raise _unreadable(path, "it has comments, which mem could not keep" if has_comment else error) from None
    if not isinstance(document, dict):
        raise _unreadable(path, "it is not a JSON object")
    return document


def _dump(path: Path, document: Document, like: str) -> str:
    if path.suffix == ".toml":
        text = tomlkit.dumps(document).replace("\r\n", "\n")
    else:
        indent = INDENT.search(like)
        text = json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False)
    ending = like[len(like.rstrip()) :].replace("\r", "") if like.strip() else "\n"
    text = text.rstrip() + ending
    return text.replace("\n", "\r\n") if "\r\n" in like else text


def _unreadable(path: Path, cause: object) -> InputError:
    return InputError(f"{path} can't be read ({cause}). Fix the file, and try again. Nothing was changed.")
