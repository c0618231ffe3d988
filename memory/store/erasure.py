"""Finding and removing rows for good."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from memory.store import entries
from memory.store.database import AMONG, Database, listed
from memory.system.clock import stamp
from memory.types import Entry, Role, Source

Matches = Callable[[str], object]


@dataclass(frozen=True)
class Label:
    """A column that holds a short piece of the user's text beside the entries, such as a name or a path."""

    table: str
    column: str
    clear: str | None = None
    """The SQL value that the column is set to. If this is None, the whole row is deleted."""


SPEAKER = Label("entries", "speaker", "NULL")
LABELS = (
    SPEAKER,
    Label("entries", "ref", "NULL"),
    Label("entries", "branch", "NULL"),
    Label("sessions", "ref", "NULL"),
    Label("files", "path"),
    Label("anchors", "path"),
    Label("anchors", "symbol"),
    Label("reads", "path"),
    Label("relations", "predicate"),
    Label("entities", "name"),
    Label("entities", "key"),
    Label("journal", "private", "NULL"),
)


@dataclass(frozen=True)
class SnapshotFile:
    snapshot: int
    time: datetime
    session: str
    path: str | bytes
    data: bytes


def count(db: Database) -> int:
    """How often text was erased or rewound here. A reader that has cached text reads it again when this changes."""
    return int(db.get("erasures") or 0)


def note_erasure(db: Database) -> None:
    """Raise `count`, to tell other readers that text which they have cached may be gone."""
    db.put("erasures", str(count(db) + 1))


def tombstones(db: Database) -> set[str]:
    return set(db.column("SELECT key FROM tombstones"))


def has_tombstone(db: Database, keys: Iterable[str | None]) -> bool:
    return bool(db.value(f"SELECT 1 FROM tombstones WHERE key {AMONG}", listed(keys)))


def add_tombstone(db: Database, key: str) -> None:
    db.run("INSERT OR IGNORE INTO tombstones VALUES (?)", key)


def remove_tombstones(db: Database, keys: Iterable[str | None]) -> None:
    db.run(f"DELETE FROM tombstones WHERE key {AMONG}", listed(keys))


def entries_matching(db: Database, matches: Matches) -> list[Entry]:
    seqs = [seq for seq, text in db.stream("SELECT seq, text FROM entries WHERE NOT erased") if matches(text)]
    return list(entries.by_seq(db, seqs).values())


def sources(db: Database) -> list[Source]:
    """The sources of every fact, summary and core revision."""
    rows = db.rows("SELECT source, quote FROM sources UNION SELECT source, quote FROM core_sources")
    return [Source(*row) for row in rows]


def entries_before(db: Database, time: datetime | None) -> list[Entry]:
    """The entries from before `time`, or all entries if it is None."""
    return entries.where(db, "(?1 IS NULL OR time < ?1)", time and stamp(time))


def entries_in(db: Database, sessions: Iterable[str]) -> list[Entry]:
    return entries.where(db, f"session {AMONG}", listed(sessions))


def images_attached_to(db: Database, ids: Iterable[str]) -> list[Entry]:
    """What a user attaches is stored right after their message, with at most some notes in between."""
    message = """
        SELECT id FROM entries AS earlier WHERE earlier.session = entries.session AND earlier.seq < entries.seq
        AND earlier.role NOT IN (?, ?) ORDER BY earlier.seq DESC LIMIT 1
    """
    condition = f"seq IN (SELECT entry FROM images) AND role = ? AND ({message}) {AMONG}"
    return entries.where(db, condition, Role.ATTACHMENT, Role.ATTACHMENT, Role.NOTE, listed(ids))


def unsearchable_in(db: Database, sessions: Iterable[str]) -> list[Entry]:
    return entries.where(db, f"NOT searchable AND session {AMONG}", listed(sessions))


def sessions_shown(db: Database, id: str) -> list[str]:
    return db.column("SELECT DISTINCT session FROM shown JOIN entries ON seq = entry WHERE memory = ?", id)


def labels_matching(db: Database, matches: Matches) -> list[tuple[Label, str]]:
    return [
        (label, value)
        for label in LABELS
        for value in db.column(f"SELECT DISTINCT {label.column} FROM {label.table}")
        if isinstance(value, str) and matches(value)
    ]


def snapshot_files(db: Database) -> Iterator[SnapshotFile]:
    rows = db.stream("SELECT seq, time, session, path, before FROM snapshots JOIN snapshot_files ON snapshot = seq")
    for seq, time, session, path, data in rows:
        yield SnapshotFile(seq, datetime.fromisoformat(time), session, path, data or b"")


def texts(db: Database) -> Iterator[str]:
    """All the user's text, but for undo data."""
    columns = [("core_revisions", "text"), ("entries", "text"), ("prompts", "text"), ("pending", "write")]
    columns += [("sources", "quote"), ("core_sources", "quote"), *((label.table, label.column) for label in LABELS)]
    for table, column in columns:
        yield from (text for (text,) in db.stream(f"SELECT {column} FROM {table} WHERE typeof({column}) = 'text'"))


def spoken_by(db: Database, speaker: str) -> list[int]:
    return db.column("SELECT seq FROM entries WHERE speaker = ?", speaker)


def clear_label(db: Database, label: Label, value: str) -> None:
    if label.table == "entities":
        entity = f"(SELECT seq FROM entities WHERE {label.column} = ?1)"
        db.run(f"DELETE FROM relations WHERE subject IN {entity} OR object IN {entity}", value)
    action = f"UPDATE {label.table} SET {label.column} = {label.clear}" if label.clear else f"DELETE FROM {label.table}"
    db.run(f"{action} WHERE {label.column} = ?", value)


def shorten(db: Database, id: str, text: str) -> None:
    """Replace an entry's text. Its images are deleted, since they may show what is being erased."""
    _bury(db, id)
    db.run("UPDATE entries SET text = ? WHERE id = ?", text, id)
    db.run("DELETE FROM images WHERE entry = ?", entries.seq_of(db, id))


def refill(db: Database, seq: int, text: str, *, searchable: bool) -> None:
    db.run("UPDATE entries SET text = ?, erased = 0, searchable = ? WHERE seq = ?", text, searchable, seq)
    db.run("INSERT INTO sync_changes (key, restored) SELECT id, 1 FROM entries WHERE seq = ?", seq)


def rewrite_pending(db: Database, id: str, write: str) -> None:
    db.run("UPDATE pending SET write = ? WHERE id = ?", write, id)


def remove(db: Database, id: str) -> None:
    """A message of mem's own sessions leaves an empty row, so that its session can still be sent to a model.

    What was shown beside it stays on record, since a later erasure of that must find the replies that repeated it.
    """
    _bury(db, id)
    seq = entries.seq_of(db, id)
    add_tombstone(db, id)
    db.run("DELETE FROM sources WHERE source = ?", id)
    db.run(
        "UPDATE entries SET replaced_by = (SELECT replaced_by FROM entries WHERE id = ?1) WHERE replaced_by = ?1", id
    )
    if db.value("SELECT 1 FROM journal WHERE entry = ? AND covers IS NULL", seq):
        db.run("UPDATE entries SET text = '', erased = 1, searchable = 0 WHERE seq = ?", seq)
        db.run("DELETE FROM files WHERE entry = ?", seq)
        db.run("DELETE FROM images WHERE entry = ?", seq)
    else:
        db.run("DELETE FROM entries WHERE seq = ?", seq)


def remove_session(db: Database, id: str) -> None:
    """Delete a session. The entries that it still has, such as facts, stay without one."""
    db.run("UPDATE entries SET session = NULL WHERE session = ?", id)
    db.run("DELETE FROM sessions WHERE id = ?", id)


def drop_sources(db: Database, erased: Iterable[Source]) -> None:
    rows = [(source.id, source.quote) for source in erased]
    for table in ("sources", "core_sources"):
        db.run_many(f"DELETE FROM {table} WHERE source = ? AND quote = ?", rows)


def drop_references(db: Database, ids: Iterable[str]) -> None:
    db.run(f"DELETE FROM shown WHERE memory {AMONG}", listed(ids))


def drop_thinking(db: Database, sessions: Iterable[str]) -> None:
    db.run(
        f"UPDATE journal SET private = NULL WHERE entry IN (SELECT seq FROM entries WHERE session {AMONG})",
        listed(sessions),
    )


def drop_what_is_empty(db: Database, sessions: Iterable[str]) -> None:
    """Delete those of the sessions that have no text left, and the entities that no relation names."""
    for session in sessions:
        is_here = db.value("SELECT 1 FROM sessions WHERE id = ?", session)
        # A working note needs its session, which says what worktree it belongs to.
        is_used = db.value(
            "SELECT 1 FROM entries WHERE session = ? AND (role NOT NULL OR kind = 'note') AND NOT erased", session
        )
        if is_here and not is_used:
            db.run("DELETE FROM entries WHERE session = ? AND erased", session)
            remove_session(db, session)
            add_tombstone(db, session)
    db.run("DELETE FROM entities WHERE seq NOT IN (SELECT subject FROM relations UNION SELECT object FROM relations)")


def _bury(db: Database, id: str) -> None:
    db.run(
        "INSERT OR IGNORE INTO tombstones SELECT import_key FROM entries WHERE id = ? AND import_key IS NOT NULL", id
    )
