"""Reading the vectors that an exact scan compares, a batch at a time."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from memory.store.candidates import WITH_ENTRY, Filter
from memory.store.database import AMONG, Database, listed

BATCH_SIZE = 2048
CAN_JOIN_BLOBS = sqlite3.sqlite_version_info >= (3, 37)
"""Before that, `group_concat` ends its result at the first zero byte."""


class Batch(NamedTuple):
    passages: list[int]
    vectors: bytes
    """End to end, in the order of the passages."""


def unarchived(db: Database, wanted: Filter) -> Iterator[Batch]:
    condition, values = wanted.condition()
    join = WITH_ENTRY.format("passage") if wanted != Filter() else ""
    sql = f"SELECT passage, vector FROM vectors {join} WHERE segment IS NULL AND {condition} AND vector IS NOT NULL"
    return _joined_here(db, sql, *values)


def archived(db: Database, segments: Iterable[int], wanted: Filter) -> Iterator[Batch]:
    """A real filter is quicker from the entries. Without one, reading the table in order takes a third of the time."""
    if CAN_JOIN_BLOBS and wanted == Filter(exclude=wanted.exclude):
        return _joined_by_sqlite(db, listed(segments), listed(wanted.exclude))
    condition, values = wanted.condition()
    sql = f"""
        SELECT passage, vector FROM entries CROSS JOIN passages ON entry = entries.seq
        CROSS JOIN vectors ON passage = passages.seq WHERE {condition} AND +segment {AMONG}
    """
    return _joined_here(db, sql, *values, listed(segments))


def _joined_here(db: Database, sql: str, *values: object) -> Iterator[Batch]:
    rows = db.stream(sql, *values)
    while batch := {row[0]: row[1] for row in islice(rows, BATCH_SIZE)}:
        yield Batch(list(batch), b"".join(batch.values()))


def _joined_by_sqlite(db: Database, segments: str, excluded: str) -> Iterator[Batch]:
    """Each row that Python fetches waits its turn for the interpreter, which is busy while litellm is imported."""
    sql = f"""
        SELECT max(passage), json_group_array(passage), CAST(group_concat(vector, '') AS BLOB) FROM (
            SELECT passage, vector FROM vectors WHERE passage > ? AND +segment {AMONG} AND passage NOT IN (
                SELECT passages.seq FROM entries CROSS JOIN passages ON entry = entries.seq WHERE id {AMONG}
            ) ORDER BY passage LIMIT ?
        )
    """
    last = 0
    while True:
        ((last, passages, vectors),) = db.rows(sql, last, segments, excluded, BATCH_SIZE)
        if last is None:
            return
        yield Batch(json.loads(passages), vectors)
