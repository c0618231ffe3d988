"""The folder or database that machines sync through. All that it sees is named pieces of bytes, in channels."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from memory.errors import InputError
from memory.sync import SyncError
from memory.sync.folder import Folder
from memory.system import postgres


class Remote(Protocol):
    def channels(self) -> list[str]: ...

    def sizes(self, channel: str) -> dict[str, int]:
        """The size of each file in the channel, by name."""

    def read(self, channel: str, name: str) -> bytes | None:
        """None if another machine has just deleted it."""

    def add(self, channel: str, name: str, data: bytes) -> None:
        """All or nothing, and for good once it returns."""

    def delete(self, channel: str, names: list[str]) -> None: ...

    def describe(self, channel: str, name: str) -> str:
        """Where a person finds it."""


@contextmanager
def opened(url: str) -> Iterator[Remote]:
    if postgres.is_url(url):
        from memory.sync.database import connected

        with connected(url) as table:
            yield table
        return
    path = Path(url).expanduser()
    if not path.is_absolute():  # The URL is not quoted, as it may hold a password.
        raise InputError("sync_url (MEM_SYNC_URL) must be a folder's full path, or start with postgresql://.")
    try:
        if not path.is_dir():
            raise SyncError(f"Nothing was synced: there is no folder {path}. Connect its drive, or make it.")
        yield Folder(path)
    except OSError as error:
        raise SyncError(
            f"The sync stopped at {error.filename or path}: {error.strerror}. Nothing is lost. Fix that and sync again."
        ) from error
