"""What was imported before."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from memory.store import entries, sync
from memory.store.database import AMONG, Database, listed
from memory.system.clock import now, stamp
from memory.types import Entry


def unknown(db: Database, keys: Iterable[str]) -> list[str]:
    """Those of the import keys that were neither imported nor forgotten, in their order."""
    return db.column(
        """
        SELECT value FROM json_each(?) AS given
        WHERE NOT EXISTS (SELECT 1 FROM entries WHERE import_key = given.value)
          AND NOT EXISTS (SELECT 1 FROM tombstones WHERE tombstones.key = given.value)
        ORDER BY given.key
        """,
        listed(keys),
    )


def forgotten(db: Database, keys: Iterable[str]) -> list[str]:
    """Those of the import keys whose records were forgotten, whole or in part."""
    return db.column(f"SELECT key FROM tombstones WHERE key {AMONG}", listed(keys))


def entries_with(db: Database, key: str) -> list[Entry]:
    return entries.where(db, "import_key = ?", key)


def unknown_commits(db: Database, hashes: Iterable[str]) -> list[str]:
    """With those that have lost some of their message to a forget."""
    whole = "NOT EXISTS (SELECT 1 FROM tombstones WHERE key = import_key)"
    known = set(db.column(f"SELECT ref FROM entries WHERE kind = 'commit' AND {whole}"))
    return [hash for hash in hashes if hash not in known]


def rename_commits(db: Database, hashes: Mapping[str, str | None]) -> None:
    """Give commits, by import key, the hashes that they have since their history was rewritten."""
    renamed = db.rows(
        "SELECT value, seq FROM json_each(?) JOIN entries ON import_key = key WHERE ref != value AND NOT erased",
        json.dumps(hashes),
    )
    if renamed:
        with db.transaction():
            db.run_many("UPDATE entries SET ref = ? WHERE seq = ?", renamed)


def documents_sharing(db: Database, keys: Iterable[str], besides: str) -> dict[str, float]:
    """The other documents that have sections with these keys, and what share of their sections those are."""
    rows = db.rows(
        f"""
        SELECT ref, 1.0 * count(*) / (
            SELECT count(*) FROM entries WHERE kind = 'document' AND ref = shared.ref AND import_key IS NOT NULL
        ) AS share
        FROM entries AS shared WHERE import_key {AMONG} AND ref != ? GROUP BY ref
        """,
        *(listed(keys), besides),
    )
    return {row["ref"]: row["share"] for row in rows}


def sections_besides(db: Database, ref: str, keys: Iterable[str]) -> list[int]:
    return db.column(
        f"""
        SELECT seq FROM entries WHERE kind = 'document' AND ref = ? AND import_key IS NOT NULL
          AND import_key NOT {AMONG}
        """,
        *(ref, listed(keys)),
    )


def sections_elsewhere(db: Database, ref: str, keys: Iterable[str]) -> list[int]:
    return db.column(f"SELECT seq FROM entries WHERE import_key {AMONG} AND ref != ?", listed(keys), ref)


def move_sections(db: Database, seqs: Sequence[int], ref: str, files: Sequence[str]) -> None:
    if not seqs:
        return
    with db.transaction():
        for seq in seqs:
            db.run("UPDATE entries SET ref = ? WHERE seq = ?", ref, seq)
            db.run("DELETE FROM files WHERE entry = ?", seq)
            entries.add_files(db, seq, files)


def drop(db: Database, seqs: Sequence[int]) -> None:
    """Delete unindexed sections. One that a fact or an answer cites is closed instead, and can still be shown.

    A store that syncs closes them all, which is how the other machines learn of it.
    """
    if not sync.is_joined(db):
        db.run(
            f"""
            DELETE FROM entries WHERE seq {AMONG}
              AND NOT EXISTS (SELECT 1 FROM sources WHERE source = entries.id)
              AND NOT EXISTS (SELECT 1 FROM shown WHERE memory = entries.id)
            """,
            listed(seqs),
        )
    close(db, seqs, now())


def close(db: Database, seqs: Iterable[int], end: datetime) -> None:
    db.run(
        f"UPDATE entries SET searchable = 0, import_key = NULL, valid_to = ? WHERE seq {AMONG}",
        stamp(end),
        listed(seqs),
    )


class Tally:
    """Counts keys in a temporary database, which spills to disk where a dictionary would grow with the file."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect("")
        self._connection.execute("CREATE TABLE tally (key TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID")

    def count(self, key: str) -> int:
        """How often it has come up, this time included."""
        self._connection.execute("INSERT INTO tally VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1", (key,))
        count: int = self._connection.execute("SELECT count FROM tally WHERE key = ?", (key,)).fetchone()[0]
        return count

    def close(self) -> None:
        self._connection.close()
