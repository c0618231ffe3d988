"""Reading and writing the rows that every message and memory has."""

import json
from collections.abc import Iterable
from datetime import datetime

from memory.store.database import AMONG, Database, Row, listed
from memory.system.clock import now, stamp
from memory.types import Entry, Kind, Origin, Role

COLUMNS = """
    entries.seq, entries.id, kind, origin, entries.time, entries.session, role, speaker, tool, entries.ref, valid_to,
    replaced_by, branch, entries.text, (SELECT json_group_array(path) FROM files WHERE entry = entries.seq) AS files
"""
SAID = "role IN ('user', 'assistant') AND searchable AND NOT erased"
"""The condition for a message of the user's or the model's that a search may find."""
IN_MAIN_THREAD = "NOT EXISTS (SELECT 1 FROM journal WHERE entry = seq AND thread IS NOT NULL)"
"""The condition for a message that is neither a subagent's nor rewound."""


def insert(db: Database, entry: Entry, *, searchable: bool = True, import_key: str | None = None) -> int:
    """Add the row, and return its seq. Indexing it is the caller's business."""
    seq = db.run(
        """
        INSERT INTO entries (
            id, kind, origin, time, recorded, session, role, speaker, tool, ref, valid_to, replaced_by,
            branch, import_key, searchable, text
        ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        """,
        *(entry.id, entry.kind, entry.origin, stamp(entry.time), stamp(now())),
        *(entry.session, entry.role, entry.speaker, entry.tool, entry.ref),
        *(entry.valid_to and stamp(entry.valid_to), entry.replaced_by, entry.branch),
        *(import_key, searchable, entry.text),
    )
    add_files(db, seq, entry.files)
    return seq


def add_files(db: Database, seq: int, paths: Iterable[str]) -> None:
    db.run_many("INSERT OR IGNORE INTO files VALUES (?, ?)", ((seq, path) for path in paths))


def find(db: Database, id: str) -> Entry | None:
    return next(iter(where(db, "id = ?", id)), None)


def where(db: Database, condition: str, *values: object, order: str = "seq") -> list[Entry]:
    rows = db.rows(f"SELECT {COLUMNS} FROM entries WHERE NOT erased AND {condition} ORDER BY {order}", *values)
    return [from_row(row) for row in rows]


def of_kind(db: Database, kinds: Iterable[Kind], *, newest_first: bool = False) -> list[Entry]:
    return where(db, f"kind {AMONG}", listed(kinds), order="time DESC, seq DESC" if newest_first else "seq")


def seq_of(db: Database, id: str) -> int | None:
    seq: int | None = db.value("SELECT seq FROM entries WHERE id = ?", id)
    return seq


def by_seq(db: Database, seqs: Iterable[int]) -> dict[int, Entry]:
    rows = db.rows(f"SELECT {COLUMNS} FROM entries WHERE seq {AMONG}", listed(seqs))
    return {row["seq"]: from_row(row) for row in rows}


def from_row(row: Row) -> Entry:
    """`row` has `COLUMNS`."""
    return Entry(
        id=row["id"],
        kind=Kind(row["kind"]),
        text=row["text"],
        origin=Origin(row["origin"]),
        time=datetime.fromisoformat(row["time"]),
        session=row["session"],
        role=row["role"] and Role(row["role"]),
        speaker=row["speaker"],
        tool=row["tool"],
        ref=row["ref"],
        files=tuple(json.loads(row["files"])),
        valid_to=row["valid_to"] and datetime.fromisoformat(row["valid_to"]),
        replaced_by=row["replaced_by"],
        branch=row["branch"],
    )
