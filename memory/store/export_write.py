"""Putting an export's records into a store that may hold some of them already."""

from base64 import b64decode
from collections.abc import Iterable
from datetime import datetime
from json import dumps

from memory.store import entries, journal
from memory.store.database import Database
from memory.store.export_records import (
    CoreRecord,
    EntryRecord,
    LogRecord,
    PendingRecord,
    PromptRecord,
    SessionRecord,
    Showing,
    Step,
)
from memory.system.clock import stamp
from memory.types import Entry, Image


def last_seq(db: Database) -> int:
    return int(db.value("SELECT max(seq) FROM entries") or 0)


def add_revision(db: Database, record: CoreRecord, digest: str, replaces: str | None) -> int:
    """Without its sources, whose ids are known only once the messages are in."""
    return db.run(
        "INSERT INTO core_revisions (time, author, digest, replaces, text) VALUES (?, ?, ?, ?, ?)",
        *(stamp(record.time), record.author, digest, replaces, record.text),
    )


def same_session(db: Database, record: SessionRecord) -> str | None:
    """Two stores that imported the same history gave its sessions different ids."""
    id: str | None = db.value(
        "SELECT id FROM sessions WHERE id = ?1 OR (source = ?2 AND ref = ?3) ORDER BY id != ?1",
        *(record.id, record.source, record.ref),
    )
    return id


def add_session(db: Database, record: SessionRecord) -> None:
    db.run(
        "INSERT INTO sessions (id, started, worktree, source, ref, exposed) VALUES (?, ?, ?, ?, ?, ?)",
        *(record.id, stamp(record.started), record.worktree, record.source, record.ref, record.exposed),
    )
    db.run_many("INSERT OR IGNORE INTO reads VALUES (?, ?, ?)", ((record.id, *read) for read in record.reads))


def messages_in(db: Database, session: str) -> dict[str, int]:
    """Their seqs by id, in order."""
    rows = db.rows("SELECT id, seq FROM entries WHERE session = ? AND role IS NOT NULL ORDER BY seq", session)
    return {row["id"]: row["seq"] for row in rows}


def message_seq(db: Database, session: str | None, id: str) -> int | None:
    seq: int | None = db.value("SELECT seq FROM entries WHERE id = ? AND session = ?", id, session)
    return seq


def advance_marks(db: Database, session: str, trimmed: int, slept: int) -> None:
    db.run(
        "UPDATE sessions SET trimmed_through = max(trimmed_through, ?), slept_through = max(slept_through, ?) "
        "WHERE id = ?",
        *(trimmed, slept, session),
    )


def entry_with(db: Database, id: str, import_key: str | None = None) -> Entry | None:
    """By id, or else by import key; an emptied message too."""
    rows = db.rows(
        f"SELECT {entries.COLUMNS} FROM entries WHERE id = ?1 OR import_key = ?2 ORDER BY id != ?1", id, import_key
    )
    return entries.from_row(rows[0]) if rows else None


def twins(db: Database, fingerprint: str, start: datetime, end: datetime | None, up_to: int) -> list[Entry]:
    """The facts, up to a seq, that say the same of some of the same time; earliest first."""
    return entries.where(
        db,
        "fingerprint = ?1 AND seq <= ?2 AND (valid_to IS NULL OR valid_to >= ?3) AND (?4 IS NULL OR time <= ?4)",
        *(fingerprint, up_to, stamp(start), end and stamp(end)),
        order="time, seq",
    )


def document_time(db: Database, ref: str, up_to: int) -> datetime | None:
    """That of its newest section, among the entries up to a seq."""
    time = db.value("SELECT max(time) FROM entries WHERE kind = 'document' AND ref = ? AND seq <= ?", ref, up_to)
    return datetime.fromisoformat(time) if time else None


def complete_entry(db: Database, seq: int, record: EntryRecord) -> None:
    """Give a new row what `Entry` has no field for."""
    db.run("UPDATE entries SET recorded = ?, erased = ? WHERE seq = ?", stamp(record.recorded), record.erased, seq)


def raise_heat(db: Database, id: str, uses: int, last_used: datetime | None) -> None:
    """The greater count, not the sum: both stores may have counted the same uses."""
    db.run(
        "UPDATE entries SET uses = max(uses, ?1), last_used = coalesce(max(last_used, ?2), last_used, ?2) "
        "WHERE id = ?3",
        *(uses, last_used and stamp(last_used), id),
    )


def add_step(db: Database, seq: int, step: Step, covers: int | None) -> None:
    db.run(
        "INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        *(seq, step.call_id, step.failed, covers, step.repo_core, step.global_core, step.private, step.thread),
    )
    set_images(db, seq, step)


def set_images(db: Database, seq: int, step: Step) -> None:
    db.run("DELETE FROM images WHERE entry = ?", seq)
    journal.add_images(db, seq, (Image(image.media_type, b64decode(image.base64)) for image in step.images))


def rewind(db: Database, id: str, record: EntryRecord) -> int | None:
    """Rewind one message as `record` was. Return its seq, or None if it was rewound already.

    The messages that follow it stay, since they may have been said on this machine.
    """
    seq = entries.seq_of(db, id)
    if seq is None or journal.is_rewound(db, seq):
        return None
    journal.mark_rewound(db, [seq])
    if record.import_key is None:  # Its transcript took it back: see `reimports.withdraw`.
        db.run("UPDATE entries SET import_key = NULL WHERE seq = ?", seq)
    return seq


def add_shown(db: Database, seq: int, shown: Iterable[Showing]) -> None:
    rows = ((seq, position, item.id, dumps(item.spans), item.status) for position, item in enumerate(shown))
    db.run_many("INSERT INTO shown VALUES (?, ?, ?, ?, ?)", rows)


def add_pending(db: Database, record: PendingRecord, write: str) -> bool:
    """False if the same write is waiting already."""
    db.run(
        "INSERT OR IGNORE INTO pending VALUES (?, ?, ?, ?, ?, ?)",
        *(record.id, stamp(record.time), record.session, record.fingerprint, record.reason, write),
    )
    return bool(db.value("SELECT changes()"))


def add_prompt(db: Database, record: PromptRecord) -> None:
    db.run(
        "INSERT INTO prompts (time, session, text) VALUES (?, ?, ?)", stamp(record.time), record.session, record.text
    )


def add_log(db: Database, record: LogRecord) -> None:
    db.run(
        "INSERT INTO log (time, action, id, detail) VALUES (?, ?, ?, ?)",
        *(stamp(record.time), record.action, record.id, record.detail),
    )
