"""Correcting what was imported from a transcript that has gone on since."""

from collections.abc import Iterable, Sequence

from memory.store.database import AMONG, Database, listed
from memory.system.clock import now, stamp
from memory.types import REWOUND


def stored_under(db: Database, keys: Iterable[str]) -> list[int]:
    return db.column(f"SELECT seq FROM entries WHERE import_key {AMONG}", listed(keys))


def mark_rewound(db: Database, seqs: Sequence[int]) -> None:
    """They stay where a forget finds them. Without their keys, they come in anew if their branch goes on after all."""
    db.run(
        f"UPDATE entries SET searchable = 0, import_key = NULL, valid_to = ? WHERE seq {AMONG}",
        *(stamp(now()), listed(seqs)),
    )
    db.run_many(
        "INSERT INTO journal (entry, thread) VALUES (?1, ?2) ON CONFLICT (entry) DO UPDATE SET thread = ?2",
        ((seq, REWOUND) for seq in seqs),
    )


def rekey(db: Database, old: str, new: str, ref: str | None) -> bool:
    """Have what was imported or forgotten under one key be known by another. False if there is no such thing."""
    is_forgotten = bool(db.value("SELECT 1 FROM tombstones WHERE key = ?", old))
    if is_forgotten:
        db.run("INSERT OR IGNORE INTO tombstones VALUES (?)", new)
    if seq := db.value("SELECT seq FROM entries WHERE import_key = ?", old):
        db.run("UPDATE entries SET import_key = ?, ref = ? WHERE seq = ?", new, ref, seq)
    return is_forgotten or bool(seq)
