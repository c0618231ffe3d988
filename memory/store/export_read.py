"""A store's rows, read as an export's records."""

import json
from base64 import b64encode
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from memory.store import core_revisions, shares
from memory.store.database import AMONG, Database, Row, listed
from memory.store.export_fields import is_inside
from memory.store.export_records import (
    Citation,
    CoreRecord,
    EntryRecord,
    LogRecord,
    PendingRecord,
    Picture,
    PromptRecord,
    Quote,
    Record,
    SessionRecord,
    Showing,
    Step,
    TombstoneRecord,
    Triple,
)
from memory.types import Kind, Origin, Role, Scope, Status

DECIDED = ("approve", "reject", "withdraw", "lapse")

# A mark is a seq, which means nothing in another store. The message that it stands at does.
_MESSAGE_AT = """(
    SELECT id FROM entries AS marked WHERE marked.session = {session} AND marked.role IS NOT NULL
    AND marked.seq <= {mark} ORDER BY marked.seq DESC LIMIT 1
)"""

_SESSIONS = f"""
    SELECT id, started, worktree, source, ref, exposed,
        {_MESSAGE_AT.format(session="sessions.id", mark="trimmed_through")} AS trimmed_through,
        {_MESSAGE_AT.format(session="sessions.id", mark="slept_through")} AS slept_through,
        (SELECT json_group_array(json_array(path, digest)) FROM reads
         WHERE session = sessions.id AND typeof(path) = 'text') AS reads
    FROM sessions {{where}} ORDER BY rowid
"""

_ENTRIES = f"""
    SELECT entries.*, journal.entry AS step, call_id, failed, repo_core, global_core, private, thread,
        EXISTS (SELECT 1 FROM images WHERE entry = entries.seq) AS has_images,
        {_MESSAGE_AT.format(session="entries.session", mark="covers")} AS covers,
        (SELECT json_group_array(path) FROM files WHERE entry = entries.seq) AS files,
        (SELECT json_group_array(json_array(source, quote)) FROM sources WHERE entry = entries.seq) AS sources,
        (SELECT json_group_array(json_array(rowid, path, symbol, digest, revision)) FROM anchors
         WHERE entry = entries.seq) AS anchors,
        (SELECT json_group_array(json_array(position, memory, json(spans), status)) FROM shown
         WHERE entry = entries.seq) AS shown,
        (SELECT json_group_array(json_array(subjects.name, predicate, objects.name)) FROM relations
         JOIN entities AS subjects ON subjects.seq = subject JOIN entities AS objects ON objects.seq = object
         WHERE entry = entries.seq) AS relations
    FROM entries LEFT JOIN journal ON journal.entry = entries.seq {{where}} ORDER BY entries.seq
"""


def freeze(db: Database) -> None:
    """From now until it is closed, this connection sees the store as it is now."""
    db.run("BEGIN")
    db.value("SELECT 1 FROM meta LIMIT 1")


def core(db: Database, scope: Scope) -> Iterator[CoreRecord]:
    for number, time, author, text in db.stream("SELECT seq, time, author, text FROM core_revisions ORDER BY seq"):
        sources = tuple(Quote(source.id, source.quote) for source in core_revisions.sources_of(db, number))
        yield CoreRecord(scope, number, datetime.fromisoformat(time), author, text, sources)


def all_but_core(db: Database, scope: Scope) -> Iterator[Record]:
    """In an order in which they can be stored again."""
    yield from sessions(db, scope)
    yield from entries(db, scope)
    yield from pending(db, scope)
    for time, text, session in db.stream("SELECT time, text, session FROM prompts ORDER BY seq"):
        yield PromptRecord(scope, datetime.fromisoformat(time), text, session)
    yield from log(db, scope)
    yield from (TombstoneRecord(scope, key) for (key,) in db.stream("SELECT key FROM tombstones ORDER BY key"))


def sessions(db: Database, scope: Scope, ids: Collection[str] | None = None) -> Iterator[SessionRecord]:
    """With `ids`, those sessions and the sessions of those entries."""
    where = f"WHERE id IN (SELECT value FROM json_each(?) UNION SELECT session FROM entries WHERE id {AMONG})"
    values = [] if ids is None else [listed(ids)] * 2
    return (_session(scope, row) for row in db.stream(_SESSIONS.format(where=where if values else ""), *values))


def entries(db: Database, scope: Scope, ids: Collection[str] | None = None) -> Iterator[EntryRecord]:
    where, values = ("", []) if ids is None else (f"WHERE entries.id {AMONG}", [listed(ids)])
    return (_entry(db, scope, row) for row in db.stream(_ENTRIES.format(where=where), *values))


def pending(db: Database, scope: Scope) -> Iterator[PendingRecord]:
    for row in db.stream("SELECT * FROM pending ORDER BY rowid"):
        time, write = datetime.fromisoformat(row["time"]), json.loads(row["write"])
        yield PendingRecord(scope, row["id"], time, row["fingerprint"], row["reason"], write, row["session"])


def decisions(db: Database, scope: Scope) -> Iterator[LogRecord]:
    """The log's records after which a write no longer waits, though it was not forgotten."""
    sql = f"SELECT time, action, id FROM log WHERE action {AMONG} AND detail != ?"
    for time, action, id in db.stream(sql, listed(DECIDED), shares.TEAM_COPY):
        yield LogRecord(scope, datetime.fromisoformat(time), action, id)


def log(db: Database, scope: Scope) -> Iterator[LogRecord]:
    for time, action, id, detail in db.stream("SELECT time, action, id, detail FROM log ORDER BY seq"):
        yield LogRecord(scope, datetime.fromisoformat(time), action, id, detail)


def _session(scope: Scope, row: Row) -> SessionRecord:
    return SessionRecord(
        scope=scope,
        id=row["id"],
        started=datetime.fromisoformat(row["started"]),
        worktree=row["worktree"],
        source=row["source"],
        ref=row["ref"],
        exposed=bool(row["exposed"]),
        trimmed_through=row["trimmed_through"],
        slept_through=row["slept_through"],
        reads=tuple((path, digest) for path, digest in _sorted(row["reads"])),
    )


def _step(db: Database, row: Row) -> Step:
    images = db.rows("SELECT * FROM images WHERE entry = ? ORDER BY position", row["seq"]) if row["has_images"] else ()
    return Step(
        *(row["call_id"], bool(row["failed"]), row["covers"], row["repo_core"], row["global_core"], row["private"]),
        thread=row["thread"],
        images=tuple(Picture(image["media_type"], b64encode(image["data"]).decode()) for image in images),
    )


def _entry(db: Database, scope: Scope, row: Row) -> EntryRecord:
    return EntryRecord(
        scope=scope,
        id=row["id"],
        kind=Kind(row["kind"]),
        origin=Origin(row["origin"]),
        time=datetime.fromisoformat(row["time"]),
        recorded=datetime.fromisoformat(row["recorded"]),
        text=row["text"],
        session=row["session"],
        role=row["role"] and Role(row["role"]),
        speaker=row["speaker"],
        tool=row["tool"],
        ref=row["ref"],
        import_key=row["import_key"],
        valid_to=row["valid_to"] and datetime.fromisoformat(row["valid_to"]),
        replaced_by=row["replaced_by"],
        uses=row["uses"],
        last_used=row["last_used"] and datetime.fromisoformat(row["last_used"]),
        searchable=bool(row["searchable"]),
        erased=bool(row["erased"]),
        # An attachment may come from anywhere on this machine. Its text names it too.
        files=tuple(filter(is_inside, _sorted(row["files"]))),
        sources=tuple(Quote(*source) for source in _sorted(row["sources"])),
        relations=tuple(Triple(*relation) for relation in _sorted(row["relations"])),
        anchors=tuple(Citation(*anchor) for _, *anchor in _sorted(row["anchors"])),
        shown=tuple(
            Showing(id, tuple((start, stop) for start, stop in spans), Status(status))
            for _, id, spans, status in _sorted(row["shown"])
        ),
        step=_step(db, row) if row["step"] else None,
        branch=row["branch"],
    )


def _sorted(array: str) -> list[Any]:
    return [] if array == "[]" else sorted(json.loads(array))
