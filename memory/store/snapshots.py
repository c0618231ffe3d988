"""The rows behind undo, and each file as a session last saw it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memory.store.database import Database, Row
from memory.store.worktrees import digest_of
from memory.system.clock import now, stamp
from memory.system.filestate import Change, FileState
from memory.text.encoding import storable


@dataclass(frozen=True)
class Snapshot:
    seq: int
    session: str
    changes: tuple[Change, ...]
    uncovered: tuple[str, ...] = ()
    """What the turn also changed, and undo can't put back."""
    forgotten: bool = False
    """A forget erased it, and only its place among the turns is known."""


def note_read(db: Database, session: str, path: str, digest: str) -> None:
    db.run("INSERT OR REPLACE INTO reads VALUES (?, ?, ?)", session, _key(path), digest)


def last_read(db: Database, session: str, path: str) -> str | None:
    digest: str | None = db.value("SELECT digest FROM reads WHERE session = ? AND path = ?", session, _key(path))
    return digest


def clear_reads(db: Database, session: str) -> None:
    db.run("DELETE FROM reads WHERE session = ?", session)


def add(db: Database, session: str, worktree: Path) -> int:
    return db.run(
        "INSERT INTO snapshots (time, session, worktree, after_entry) SELECT ?, ?, ?, max(seq) FROM entries",
        *(stamp(now()), session, str(worktree)),
    )


def exists(db: Database, seq: int) -> bool:
    return bool(db.value("SELECT 1 FROM snapshots WHERE seq = ?", seq))


def remove(db: Database, seq: int) -> None:
    """Erase a snapshot for a forget. A marker stays, or undo would take the turn before it for the last one."""
    if worktree := db.value("SELECT worktree FROM snapshots WHERE seq = ?", seq):
        db.run("INSERT INTO forgotten_snapshots VALUES (?, ?)", seq, digest_of(worktree))
        db.run("DELETE FROM snapshots WHERE seq = ?", seq)
        # What the turn deleted can't come back now, and any earlier turn may have made the only other copy.
        db.run(
            """
            UPDATE snapshot_files SET keep = 1
            WHERE covered AND snapshot IN (SELECT seq FROM snapshots WHERE seq < ? AND worktree = ?)
            """,
            *(seq, worktree),
        )


def drop(db: Database, seq: int) -> None:
    """Drop a snapshot or a marker that undo has no more use for."""
    db.run("DELETE FROM snapshots WHERE seq = ?", seq)
    db.run("DELETE FROM forgotten_snapshots WHERE seq = ?", seq)


def drop_up_to(db: Database, seq: int, worktree: Path) -> None:
    db.run("DELETE FROM snapshots WHERE seq <= ? AND worktree = ?", seq, str(worktree))
    db.run("DELETE FROM forgotten_snapshots WHERE seq <= ? AND worktree = ?", seq, digest_of(worktree))


def change_to(db: Database, seq: int, path: str) -> Change | None:
    rows = db.rows("SELECT * FROM snapshot_files WHERE snapshot = ? AND path = ? AND covered", seq, _key(path))
    return next(map(_from_row, rows), None)


def put_change(db: Database, seq: int, change: Change) -> None:
    mode, data = (change.before.mode, change.before.data) if change.before else (None, None)
    db.run(
        "INSERT OR REPLACE INTO snapshot_files (snapshot, path, mode, after, before, keep) VALUES (?, ?, ?, ?, ?, ?)",
        *(seq, _key(change.path), mode, change.after, data, change.keep),
    )


def put_uncovered(db: Database, seq: int, path: str) -> None:
    db.run("INSERT OR IGNORE INTO snapshot_files (snapshot, path, covered) VALUES (?, ?, 0)", seq, _key(path))


def keep(db: Database, seq: int, path: str) -> None:
    db.run("UPDATE snapshot_files SET keep = 1 WHERE snapshot = ? AND path = ? AND covered", seq, _key(path))


def paths(db: Database, seq: int, *, only_new: bool = False, only_kept: bool = False) -> set[str]:
    rows = db.rows(
        "SELECT path FROM snapshot_files WHERE snapshot = ? AND covered AND (mode IS NULL OR NOT ?) AND keep >= ?",
        *(seq, only_new, only_kept),
    )
    return {os.fsdecode(row["path"]) for row in rows}


def changes_newest_first(db: Database, worktree: Path) -> Iterator[tuple[int, Change]]:
    """Each after the number of its snapshot."""
    for seq in sizes(db, worktree):
        for row in db.rows("SELECT * FROM snapshot_files WHERE snapshot = ? AND covered", seq):
            yield seq, _from_row(row)


def remove_change(db: Database, seq: int, path: str) -> None:
    db.run("DELETE FROM snapshot_files WHERE snapshot = ? AND path = ?", seq, _key(path))


def remove_empty(db: Database) -> None:
    db.run("DELETE FROM snapshots WHERE NOT EXISTS (SELECT 1 FROM snapshot_files WHERE snapshot = seq)")


def sizes(db: Database, worktree: Path) -> dict[int, int]:
    """The bytes that each of a worktree's snapshots holds, newest first."""
    rows = db.rows(
        """
        SELECT seq, (SELECT total(length(before)) FROM snapshot_files WHERE snapshot = seq) AS size
        FROM snapshots WHERE worktree = ? ORDER BY seq DESC
        """,
        str(worktree),
    )
    return {row["seq"]: int(row["size"]) for row in rows}


def newest(db: Database, worktree: Path) -> Snapshot | None:
    found = db.rows("SELECT seq, session FROM snapshots WHERE worktree = ? ORDER BY seq DESC LIMIT 1", str(worktree))
    marker = db.value("SELECT max(seq) FROM forgotten_snapshots WHERE worktree = ?", digest_of(worktree))
    if marker and (not found or marker > found[0]["seq"]):
        return Snapshot(marker, "", (), forgotten=True)
    if not found:
        return None
    seq, session = found[0]
    rows = db.rows("SELECT * FROM snapshot_files WHERE snapshot = ? ORDER BY path", seq)
    uncovered = tuple(os.fsdecode(row["path"]) for row in rows if not row["covered"])
    return Snapshot(seq, session, tuple(_from_row(row) for row in rows if row["covered"]), uncovered)


def since(db: Database, session: str, worktree: Path, entry: int) -> list[int]:
    """A session's snapshots that began once this entry was there, newest first."""
    return db.column(
        "SELECT seq FROM snapshots WHERE session = ? AND worktree = ? AND after_entry >= ? ORDER BY seq DESC",
        *(session, str(worktree), entry),
    )


def first_changes(db: Database, session: str, worktree: Path) -> list[Change]:
    """A session's earliest change to each file."""
    rows = db.rows(
        """
        SELECT path, mode, after, before, keep, min(seq) FROM snapshot_files JOIN snapshots ON snapshot = seq
        WHERE session = ? AND worktree = ? AND covered GROUP BY path ORDER BY path
        """,
        *(session, str(worktree)),
    )
    return [_from_row(row) for row in rows]


def _key(path: str) -> str | bytes:
    """A name that is not valid text is stored as its bytes, so that it comes back exactly."""
    return path if storable(path) == path else os.fsencode(path)


def _from_row(row: Row) -> Change:
    before = None if row["before"] is None else FileState(row["mode"], row["before"])
    return Change(os.fsdecode(row["path"]), before, row["after"], bool(row["keep"]))
