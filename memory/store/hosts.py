"""The sessions of other agents that mem's hooks run in, and references to what each was given."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from memory.store import entries, sessions
from memory.store.database import AMONG, Database, Row, listed
from memory.store.journal import Shown
from memory.types import Entry, Role

CORE = "core "
_OF_SESSION = "store = ? AND source = ? AND ref = ?"
_GIVEN_TO_SESSION = f"transcript IN (SELECT seq FROM host_transcripts WHERE {_OF_SESSION})"

Key = tuple[str, str, str]
"""Names a session: its repository's store, its format, and its id there."""


@dataclass(frozen=True)
class Transcript:
    """A session may have several, as a host can go on in a new file after a rewind."""

    seq: int
    key: Key
    path: Path | None
    active: float
    taken: int
    has_prompt: bool
    compactions: int
    compacted_through: int


def core_reference(store: str, revision: int | str) -> str:
    return f"{CORE}{store} {revision}"


def ensure(db: Database, key: Key, path: Path | None) -> int:
    """Add the transcript if it is new, and return its seq."""
    find = f"SELECT seq FROM host_transcripts WHERE {_OF_SESSION} AND path = ?"
    with db.transaction():
        if seq := db.value(find, *key, str(path or "")):
            return int(seq)
        # A new file may take back a part of the earlier ones, so those are read again.
        db.run(f"UPDATE host_transcripts SET taken = 0 WHERE {_OF_SESSION}", *key)
        return db.run(
            "INSERT INTO host_transcripts (store, source, ref, path, active) VALUES (?, ?, ?, ?, ?)",
            *(*key, str(path or ""), time.time()),
        )


def mark_active(db: Database, seq: int) -> None:
    db.run("UPDATE host_transcripts SET active = ?, has_prompt = 0 WHERE seq = ?", time.time(), seq)


def mark_taken(db: Database, seq: int, size: int) -> None:
    db.run("UPDATE host_transcripts SET taken = ?, has_prompt = 1 WHERE seq = ?", size, seq)


def mark_compacted(db: Database, key: Key, through: int, compactions: int) -> None:
    with db.transaction():
        db.run(
            f"UPDATE host_transcripts SET compacted_through = ?, compactions = ? WHERE {_OF_SESSION}",
            *(through, compactions, *key),
        )
        db.run(f"UPDATE host_given SET in_view = 0 WHERE agent = '' AND {_GIVEN_TO_SESSION}", *key)


def transcripts_of(db: Database, key: Key) -> list[Transcript]:
    """Oldest first."""
    return list(map(_transcript, db.rows(f"SELECT * FROM host_transcripts WHERE {_OF_SESSION} ORDER BY seq", *key)))


def latest_in(db: Database, store: str, limit: int) -> list[Transcript]:
    """The latest transcript of each of a repository's most recently active sessions."""
    rows = db.rows(
        "SELECT *, max(active) FROM host_transcripts WHERE store = ? GROUP BY source, ref ORDER BY active DESC LIMIT ?",
        *(store, limit),
    )
    return list(map(_transcript, rows))


def given_any(db: Database, references: Iterable[str], keys: Iterable[Key]) -> list[Transcript]:
    """The transcripts that were given one of the references or belong to one of the sessions, latest first."""
    rows = db.rows(
        f"""
        SELECT * FROM host_transcripts WHERE store || ' ' || source || ' ' || ref {AMONG}
            OR seq IN (SELECT transcript FROM host_given WHERE memory {AMONG})
        ORDER BY active DESC
        """,
        *(listed(map(" ".join, keys)), listed(references)),
    )
    return list(map(_transcript, rows))


def add_given(db: Database, transcript: int, agent: str, given: Iterable[Shown]) -> None:
    db.run_many(
        "INSERT OR REPLACE INTO host_given (transcript, agent, memory, spans, status) VALUES (?, ?, ?, ?, ?)",
        ((transcript, agent, each.id, json.dumps(each.spans), each.status) for each in given),
    )


def in_view(db: Database, key: Key, agent: str) -> list[Shown]:
    rows = db.rows(f"SELECT * FROM host_given WHERE in_view AND agent = ? AND {_GIVEN_TO_SESSION}", agent, *key)
    return list(map(Shown.from_row, rows))


def unfiled(db: Database, key: Key) -> list[Shown]:
    """The memories that are not yet on record beside a prompt."""
    condition = f"NOT filed AND instr(memory, ?) != 1 AND {_GIVEN_TO_SESSION}"
    return list(map(Shown.from_row, db.rows(f"SELECT * FROM host_given WHERE {condition}", CORE, *key)))


def mark_filed(db: Database, key: Key, ids: Iterable[str]) -> None:
    db.run(f"UPDATE host_given SET filed = 1 WHERE memory {AMONG} AND {_GIVEN_TO_SESSION}", listed(ids), *key)


def file_beside(db: Database, message: str, given: Iterable[Shown]) -> None:
    """Record in the repository's store that these were shown beside a message, as mem does for its own turns."""
    db.run_many(
        """
        INSERT INTO shown SELECT seq, (SELECT coalesce(max(position) + 1, 0) FROM shown WHERE entry = seq), ?, ?, ?
        FROM entries WHERE id = ?
        """,
        ((each.id, json.dumps(each.spans), each.status, message) for each in given),
    )


def origins_of(db: Database, ids: Iterable[str]) -> list[tuple[str, str]]:
    """The format and the id there of each of these sessions that was imported."""
    rows = db.rows(f"SELECT source, ref FROM sessions WHERE id {AMONG} AND ref IS NOT NULL", listed(ids))
    return [(row["source"], row["ref"]) for row in rows]


def entries_after(db: Database, session: str | None, seq: int) -> dict[str, int]:
    """The seqs of a session's later entries, by id."""
    rows = db.rows("SELECT id, seq FROM entries WHERE session = ? AND seq > ?", session, seq)
    return {row["id"]: row["seq"] for row in rows}


def last_said(db: Database, source: str, ref: str, role: Role, count: int) -> list[Entry]:
    """The latest messages of one role in a host's own conversation, oldest first."""
    said = f"SELECT seq FROM entries WHERE session = ? AND role = ? AND {entries.IN_MAIN_THREAD}"
    session = sessions.imported_as(db, source, ref)
    return entries.where(db, f"seq IN ({said} ORDER BY seq DESC LIMIT ?)", session, role, count)


def _transcript(row: Row) -> Transcript:
    key, path = (row["store"], row["source"], row["ref"]), Path(row["path"]) if row["path"] else None
    progress = (row["taken"], bool(row["has_prompt"]), row["compactions"], row["compacted_through"])
    return Transcript(row["seq"], key, path, row["active"], *progress)
