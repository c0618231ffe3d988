"""The rows that let a session's messages go back into a request."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memory.store import entries
from memory.store.database import AMONG, Database, Row, listed
from memory.types import REWOUND, Hit, Image, Message, Span, Status


@dataclass(frozen=True)
class Shown:
    """A reference to a memory as it was shown."""

    id: str
    spans: tuple[Span, ...]
    status: Status

    @staticmethod
    def from_row(row: Row) -> "Shown":
        spans = tuple((start, stop) for start, stop in json.loads(row["spans"]))
        return Shown(row["memory"], spans, Status(row["status"]))


def add(db: Database, message: Message, cores: Sequence[int] | None) -> None:
    db.run(
        "INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        *(message.seq, message.call_id, message.failed, message.covers, *(cores or (None, None))),
        *(message.private, message.thread),
    )
    add_images(db, message.seq, message.images)


def add_images(db: Database, seq: int, images: Iterable[Image]) -> None:
    rows = ((seq, position, image.media_type, image.data) for position, image in enumerate(images))
    db.run_many("INSERT INTO images VALUES (?, ?, ?, ?)", rows)


def images_with(db: Database, seqs: Iterable[int]) -> dict[int, list[Image]]:
    images = defaultdict(list)
    for row in db.rows(f"SELECT * FROM images WHERE entry {AMONG} ORDER BY entry, position", listed(seqs)):
        images[row["entry"]].append(Image(row["media_type"], row["data"]))
    return images


def add_shown(db: Database, seq: int, hits: Iterable[Hit]) -> None:
    rows = ((seq, position, hit.id, json.dumps(hit.spans), hit.status) for position, hit in enumerate(hits))
    db.run_many("INSERT INTO shown VALUES (?, ?, ?, ?, ?)", rows)


def messages(db: Database, session: str, after: int = 0, thread: str | None = None) -> list[Message]:
    """One conversation, by default the session's own. The messages' `shown` and `images` are left empty."""
    return [message for message in all_messages(db, session, after) if message.thread == thread]


def all_messages(db: Database, session: str, after: int = 0) -> list[Message]:
    """The messages of every thread. Emptied ones are included, since calls and results must stay paired."""
    rows = db.rows(
        f"""
        SELECT {entries.COLUMNS}, call_id, failed, covers, private, thread FROM entries LEFT JOIN journal ON entry = seq
        WHERE session = ? AND role IS NOT NULL AND seq > ? ORDER BY seq
        """,
        *(session, after),
    )
    return [_message(row) for row in rows]


def _message(row: Row) -> Message:
    step = (row["call_id"], bool(row["failed"]), row["covers"], row["private"])
    return Message(row["seq"], entries.from_row(row), *step, thread=row["thread"])


def rewind_from(db: Database, session: str, start: int) -> list[int]:
    """Mark a session's messages from `start` on as rewound, and return their seqs."""
    seqs = db.column("SELECT seq FROM entries WHERE session = ? AND role IS NOT NULL AND seq >= ?", session, start)
    mark_rewound(db, seqs)
    db.run("UPDATE sessions SET trimmed_through = min(trimmed_through, ?) WHERE id = ?", start - 1, session)
    return seqs


def mark_rewound(db: Database, seqs: Sequence[int]) -> None:
    """Take messages out of their conversation and out of search. Their text stays, where a forget can find it."""
    db.run_many(
        "INSERT INTO journal (entry, thread) VALUES (?, ?) ON CONFLICT DO UPDATE SET thread = excluded.thread",
        ((seq, REWOUND) for seq in seqs),
    )
    db.run(f"UPDATE entries SET searchable = 0 WHERE seq {AMONG}", listed(seqs))


def is_rewound(db: Database, seq: int) -> bool:
    return bool(db.value("SELECT 1 FROM journal WHERE entry = ? AND thread = ?", seq, REWOUND))


def shown_beside(db: Database, seqs: Iterable[int]) -> dict[int, list[Shown]]:
    rows = db.rows(f"SELECT * FROM shown WHERE entry {AMONG} ORDER BY entry, position", listed(seqs))
    shown = defaultdict(list)
    for row in rows:
        shown[row["entry"]].append(Shown.from_row(row))
    return shown


def cores_seen_by(db: Database, seq: int) -> tuple[int | None, int | None]:
    """The revisions of the repository's and the global core that were in a reply's request."""
    rows = db.rows("SELECT repo_core, global_core FROM journal WHERE entry = ?", seq)
    return (rows[0][0], rows[0][1]) if rows else (None, None)


def is_exposed(db: Database, session: str) -> bool:
    return bool(db.value("SELECT exposed OR source IS NOT NULL FROM sessions WHERE id = ?", session))


def expose(db: Database, session: str) -> None:
    db.run("UPDATE sessions SET exposed = 1 WHERE id = ?", session)


def trimmed_through(db: Database, session: str) -> int:
    return int(db.value("SELECT trimmed_through FROM sessions WHERE id = ?", session) or 0)


def trim_through(db: Database, session: str, seq: int) -> None:
    db.run("UPDATE sessions SET trimmed_through = ? WHERE id = ?", seq, session)


def unslept(db: Database, *, imported: bool) -> list[str]:
    """The sessions whose own conversation has gone on since they were slept on, oldest first."""
    return db.column(
        f"""
        SELECT id FROM sessions WHERE (? OR source IS NULL) AND EXISTS (
            SELECT 1 FROM entries WHERE session = sessions.id AND seq > slept_through
            AND role IN ('user', 'assistant') AND text != '' AND {entries.IN_MAIN_THREAD}
        ) ORDER BY started, rowid
        """,
        imported,
    )


def mark_slept(db: Database, session: str, seq: int) -> None:
    db.run("UPDATE sessions SET slept_through = ? WHERE id = ?", seq, session)


def slept_through(db: Database, session: str) -> int:
    return int(db.value("SELECT slept_through FROM sessions WHERE id = ?", session) or 0)
