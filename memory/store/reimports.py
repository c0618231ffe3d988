"""Correcting what was imported from a transcript that has gone on since."""

from collections.abc import Iterable, Sequence

from memory.store import imports, journal
from memory.store.database import AMONG, Database, listed
from memory.system.clock import now


def stored_under(db: Database, keys: Iterable[str]) -> list[int]:
    return db.column(f"SELECT seq FROM entries WHERE import_key {AMONG}", listed(keys))


def withdraw(db: Database, seqs: Sequence[int]) -> None:
    """Rewind messages that their transcript has taken back.

    They lose their import keys, so that they are imported again if the transcript returns to their branch.
    """
    journal.mark_rewound(db, seqs)
    imports.close(db, seqs, now())


def rekey(db: Database, old: str, new: str, ref: str | None) -> bool:
    """Have what was imported or forgotten under one key be known by another. False if there is no such thing."""
    is_forgotten = bool(db.value("SELECT 1 FROM tombstones WHERE key = ?", old))
    if is_forgotten:
        db.run("INSERT OR IGNORE INTO tombstones VALUES (?)", new)
    if seq := db.value("SELECT seq FROM entries WHERE import_key = ?", old):
        db.run("UPDATE entries SET import_key = ?, ref = ? WHERE seq = ?", new, ref, seq)
    return is_forgotten or bool(seq)
