"""The files that make up a database, and those that are kept beside it in case it is damaged."""

from contextlib import suppress
from pathlib import Path

from memory.system.disk import write_atomically

DAMAGED_PREFIX = "damaged-"
"""Starts the name of whatever a repair leaves in a store's folder. A forget can't erase from those, so deletes them."""
SMALLEST_PAGE = 512
SALT_BYTES = 16


def log_of(database: Path) -> Path:
    return Path(f"{database}-wal")


def has_log(database: Path) -> bool:
    return bool(_size(log_of(database)))


def is_emptied(database: Path) -> bool:
    """SQLite would take such a file for a new one, and delete its log. Ours have a page before they get their name."""
    size = _size(database)
    return has_log(database) if size is None else size < SMALLEST_PAGE


def is_marked(database: Path) -> bool:
    """Whether it was found damaged, and has not been repaired since."""
    return _mark_of(database).exists()


def mark(database: Path) -> None:
    with suppress(OSError):  # Then the database can't be written either.
        _mark_of(database).touch(0o600)


def unmark(database: Path) -> None:
    _mark_of(database).unlink(missing_ok=True)


def keep_salt(database: Path, salt: bytes) -> None:
    """SQLCipher has it in the clear at the start of the first page, and without it no other page can be decrypted."""
    with suppress(OSError):
        if kept_salt(database) != salt:
            write_atomically(_salt_of(database), salt, 0o600)


def kept_salt(database: Path) -> bytes | None:
    with suppress(FileNotFoundError):
        return _salt_of(database).read_bytes()
    return None


def damaged_copies(folder: Path) -> list[Path]:
    """What `mem doctor --repair` has kept of damaged databases."""
    return sorted(path for path in folder.glob(f"{DAMAGED_PREFIX}*") if path.is_file())


def delete_logs(database: Path) -> None:
    for suffix in ("-journal", "-wal", "-shm"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)


def delete(database: Path) -> None:
    """The file itself goes last, since it is what says that there is work left."""
    delete_logs(database)
    for path in (_salt_of(database), _mark_of(database), database):
        path.unlink(missing_ok=True)


def _mark_of(database: Path) -> Path:
    return Path(f"{database}-needs-repair")


def _salt_of(database: Path) -> Path:
    return Path(f"{database}-salt")


def _size(path: Path) -> int | None:
    with suppress(FileNotFoundError):
        return path.stat().st_size
    return None
