"""Small files in the home that say which store a path or a clone belongs to. Each is named by a digest."""

import hashlib
import os
from pathlib import Path

from memory.home.checkout import STORE_NAME
from memory.system.disk import locked, write_atomically
from memory.system.git import line_of


def alias_file(home: Path, alias: str) -> Path:
    return home / "aliases" / digest(alias)


def read_alias(file: Path) -> str | None:
    name = line_of(file) if file.exists() else ""
    return name if STORE_NAME.fullmatch(name) else None


def aliased_store(home: Path, alias: str) -> str:
    """The name of the store that this alias stands for. An alias that is new gets a new name."""
    file = alias_file(home, alias)
    with locked(home / "repos"):
        name = read_alias(file)
        if name is None:
            name = new_store_name()
            write_atomically(file, name.encode())
    return name


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]


def new_store_name() -> str:
    return os.urandom(8).hex()
