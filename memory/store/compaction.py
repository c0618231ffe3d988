"""Ridding a database's files of the bytes of deleted rows, and checking what the files still hold."""

from collections.abc import Iterator
from time import monotonic, sleep

from memory.store import database
from memory.store.database import Database


def compact(db: Database) -> None:
    # secure_delete zeroes what is deleted, but not the copies that rebalancing a tree leaves in a page's spare room.
    db.run("VACUUM")


def empty_log(db: Database) -> bool:
    """False if a reader kept the write-ahead log from being emptied."""
    # SQLite waits for readers and writers, but fails at once while another process runs a checkpoint of its own.
    deadline = monotonic() + database.BUSY_SECONDS
    while db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        if monotonic() >= deadline:
            return False
        sleep(0.02)
    return True


def has_free_pages(db: Database) -> bool:
    return bool(db.value("PRAGMA freelist_count"))


def live_values(db: Database) -> Iterator[bytes]:
    """Every value in every table, the schema's own words included."""
    for table in ("sqlite_master", *db.column("SELECT name FROM sqlite_master WHERE type = 'table'")):
        for row in db.stream(f'SELECT * FROM "{table}"'):
            # SQLite writes a row's values end to end, so a word can arise where two of them meet.
            yield b"".join(
                value if isinstance(value, bytes) else value.encode() for value in row if isinstance(value, str | bytes)
            )
