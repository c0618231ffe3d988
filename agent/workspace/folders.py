"""The work tree's folders, which git does not list."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memory.system.filestate import FileState


def above(names: Iterable[str]) -> set[str]:
    """Every folder on the way to one of `names`."""
    found: set[str] = set()
    for name in names:
        parent = name.rpartition("/")[0]
        while parent and parent not in found:
            found.add(parent)
            parent = parent.rpartition("/")[0]
    return found


def without_files(root: Path, known: set[str]) -> set[str]:
    """The folders next to the `known` ones that hold no file at any depth."""
    found: set[str] = set()
    for parent in ("", *(f"{name}/" for name in known)):
        with suppress(OSError), os.scandir(root / parent) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and parent + entry.name not in known and entry.name != ".git":
                    found.update(_if_empty(root, parent + entry.name))
    return found


def states(root: Path, names: Iterable[str]) -> dict[str, FileState]:
    """The states of those names that are folders now."""
    found = {}
    for name in names:
        with suppress(OSError):
            if stat.S_ISDIR(mode := os.lstat(f"{root}/{name}").st_mode):
                found[name] = FileState(mode, b"")
    return found


def _if_empty(root: Path, name: str) -> list[str]:
    found = []
    for folder, _, files in os.walk(root / name):
        if files:
            return []
        found.append(os.path.relpath(folder, root))
    return found
