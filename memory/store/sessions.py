"""The sessions' own rows."""

from datetime import datetime
from functools import cache
from pathlib import Path

from memory.errors import InputError
from memory.ids import session_id
from memory.store import entries
from memory.store.database import AMONG, Database, Row, listed
from memory.store.entries import IN_MAIN_THREAD
from memory.system.clock import stamp
from memory.text.titles import choose_title, title_candidates
from memory.types import Entry, Session

OPENING_MESSAGES = 3
OPENING_CHARACTERS = 3000
NEIGHBOURS = 3
"""A title is to differ from those of this many sessions on each side."""

_LISTING = f"""
    SELECT rowid, id, started, source, ref, (
        SELECT count(*) FROM entries WHERE session = sessions.id AND role IN ('user', 'assistant') AND {IN_MAIN_THREAD}
    ) AS messages
    FROM sessions
"""


def ensure(db: Database, id: str, started: datetime, worktree: Path) -> None:
    db.run(
        "INSERT OR IGNORE INTO sessions (id, started, worktree) VALUES (?, ?, ?)",
        *(id, stamp(started), str(worktree)),
    )


def imported_as(db: Database, source: str, ref: str) -> str | None:
    """The id of another tool's session, if any of it has been imported."""
    id: str | None = db.value("SELECT id FROM sessions WHERE source = ? AND ref = ?", source, ref)
    return id


def ensure_imported(db: Database, source: str, ref: str, started: datetime) -> str:
    """The id of another tool's session, which is added if it is new."""
    id = imported_as(db, source, ref)
    if id is None:
        id = session_id()
        db.run("INSERT INTO sessions (id, started, source, ref) VALUES (?, ?, ?, ?)", id, stamp(started), source, ref)
    return id


def find(db: Database, id: str) -> Session | None:
    return next(iter(_titled(db, db.rows(f"{_LISTING} WHERE id = ?", id))), None)


def get(db: Database, id: str) -> Session:
    if session := find(db, id):
        return session
    raise InputError(f"No session has the id {id}. `mem sessions` lists them.")


def newest_first(db: Database, limit: int | None = None) -> list[Session]:
    rows = db.rows(f"{_LISTING} ORDER BY started DESC, rowid DESC LIMIT ?", -1 if limit is None else limit)
    return _titled(db, rows)


def last_in(db: Database, worktree: Path, besides: str | None = None) -> str | None:
    """The worktree's session in which the user said something most recently."""
    ids: list[str] = db.column(
        "SELECT id FROM sessions WHERE worktree = ? AND id IS NOT ? ORDER BY started DESC, rowid DESC",
        *(str(worktree), besides),
    )
    if len(ids) < 2:
        return next(iter(ids), None)
    # A sync or an import stores old messages last, so seq does not tell which is the latest.
    # The index is read from the newest message back, only as far as the first match.
    latest: str | None = db.value(
        f"""
        SELECT session FROM entries INDEXED BY entries_by_kind
        WHERE kind = 'message' AND role = 'user' AND session {AMONG} ORDER BY time DESC, seq DESC LIMIT 1
        """,
        listed(ids),
    )
    return latest or ids[0]


def said_lately(db: Database, sessions: int, besides: str) -> list[Entry]:
    """The user's messages in the latest few of mem's own sessions, oldest first."""
    latest = "SELECT id FROM sessions WHERE source IS NULL AND id != ? ORDER BY started DESC, rowid DESC LIMIT ?"
    condition = f"role = 'user' AND session IN ({latest}) AND {IN_MAIN_THREAD}"
    return entries.where(db, condition, besides, sessions, order="time, seq")


def ref_of(db: Database, id: str) -> str | None:
    ref: str | None = db.value("SELECT ref FROM sessions WHERE id = ?", id)
    return ref


def _titled(db: Database, rows: list[Row]) -> list[Session]:
    @cache
    def opening(rowid: int) -> list[str]:
        texts = db.column(
            f"""
            SELECT substr(text, 1, ?) FROM entries WHERE seq IN (
                SELECT seq FROM entries WHERE session = (SELECT id FROM sessions WHERE rowid = ?) AND role IS NOT NULL
                AND role != 'note' AND NOT erased AND {IN_MAIN_THREAD}
                ORDER BY role != 'user', role != 'assistant', seq LIMIT ?
            ) ORDER BY role != 'user', role != 'assistant', seq
            """,
            *(OPENING_CHARACTERS, rowid, OPENING_MESSAGES),
        )
        return title_candidates(texts)

    def title(rowid: int) -> str:
        near = (other for other in range(rowid - NEIGHBOURS, rowid + NEIGHBOURS + 1) if other != rowid)
        return choose_title(opening(rowid), map(opening, near))

    return [
        Session(
            row["id"], title(row[0]), datetime.fromisoformat(row["started"]), row["messages"], row["source"], row["ref"]
        )
        for row in rows
    ]
