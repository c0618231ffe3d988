"""Syncing through a folder, which another program may be copying at any time."""

from contextlib import suppress
from pathlib import Path

from memory.system.disk import DRAFT_SUFFIX, sync_folder, write_atomically

NAME = "mem-sync"
UNFINISHED = (".", "~")
"""How the names of the files start that mem, Syncthing and rsync have not finished writing."""


class Folder:
    def __init__(self, path: Path) -> None:
        self._root = path / NAME

    def channels(self) -> list[str]:
        return [path.name for path in self._root.glob("*/") if not path.name.startswith(UNFINISHED)]

    def sizes(self, channel: str) -> dict[str, int]:
        sizes = {}
        with suppress(FileNotFoundError):
            for path in list((self._root / channel).iterdir()):
                with suppress(FileNotFoundError):
                    if path.is_file() and not path.name.startswith(UNFINISHED):
                        sizes[path.name] = path.stat().st_size
        return sizes

    def read(self, channel: str, name: str) -> bytes | None:
        try:
            return (self._root / channel / name).read_bytes()
        except FileNotFoundError:
            return None

    def add(self, channel: str, name: str, data: bytes) -> None:
        folder = self._root / channel
        for each in (self._root, folder):
            each.mkdir(exist_ok=True)
        write_atomically(folder / name, data)
        with suppress(OSError):  # Some network drives can't flush a folder.
            sync_folder(folder)

    def delete(self, channel: str, names: list[str]) -> None:
        """With what a killed sync or an unfinished copy has left, since that may hold the same."""
        folder = self._root / channel
        unfinished = (path for path in folder.glob("*") if path.name.startswith(UNFINISHED))
        left = [path for path in unfinished if any(part in path.name for part in (DRAFT_SUFFIX, *names))]
        for path in (*(folder / name for name in names), *left):
            path.unlink(missing_ok=True)

    def describe(self, channel: str, name: str) -> str:
        return str(self._root / channel / name)
