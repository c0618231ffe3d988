"""What a search reads: the passages that hold a term, and what was said around a message."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from memory.store.database import AMONG, Database, listed
from memory.store.entries import SAID
from memory.store.passages import quoted
from memory.system.clock import stamp
from memory.types import Kind

OPENING = 8
"""How many of a session's first messages show whether it is a dialogue."""
HEAT_DAYS = 30
"""After this long unused, an entry has half its heat."""

WITH_ENTRY = "CROSS JOIN passages ON passages.seq = {} CROSS JOIN entries ON entries.seq = passages.entry"


@dataclass(frozen=True)
class Filter:
    """Which entries may be found."""

    kinds: tuple[Kind, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    file: str | None = None
    exclude: frozenset[str] = frozenset()
    periods: tuple[tuple[datetime, datetime], ...] = ()
    """If there are any, one of them must hold it."""
    in_session: bool = False
    """Whether it must belong to a session."""

    def condition(self) -> tuple[str, list[object]]:
        """An SQL condition on `entries`, and its values."""
        parts: list[tuple[str, Sequence[object]]] = [("1", ())]
        if self.kinds:
            parts.append((f"kind {AMONG}", [listed(self.kinds)]))
        if self.since:
            parts.append(("time >= ?", [stamp(self.since)]))
        if self.until:
            parts.append(("time < ?", [stamp(self.until)]))
        if self.periods:
            during = " OR ".join("time BETWEEN ? AND ?" for _ in self.periods)
            parts.append((f"({during})", [stamp(time) for period in self.periods for time in period]))
        if self.in_session:
            parts.append(("session IS NOT NULL", ()))
        if self.file is not None:
            path = self.file.rstrip("/")
            # "0" follows "/", so the range is everything in the folder.
            inside = "1" if path in ("", ".") else "path = ? OR (path > ? AND path < ?)"
            values = [path, f"{path}/", f"{path}0"][: inside.count("?")]
            parts.append((f"entries.seq IN (SELECT entry FROM files WHERE {inside})", values))
        if self.exclude:
            parts.append((f"entries.id NOT {AMONG}", [listed(self.exclude)]))
        return " AND ".join(sql for sql, _ in parts), [value for _, values in parts for value in values]


def count_holding(db: Database, term: str) -> int:
    return int(db.value("SELECT count(*) FROM keywords WHERE keywords MATCH ?", _phrase(term)))


def best_matches(db: Database, terms: Iterable[str], wanted: Filter, limit: int) -> list[int]:
    """The best passage by BM25 of each of the best entries: `limit` for each role, so that none drowns another."""
    condition, values = wanted.condition()
    return db.column(
        f"""
        WITH matches AS MATERIALIZED (
            SELECT rowid AS passage, bm25(keywords) AS rank FROM keywords WHERE keywords MATCH ?
        ),
        best AS (
            SELECT passage, min(rank) AS rank, kind, role FROM matches {WITH_ENTRY.format("passage")}
            WHERE {condition} GROUP BY entry
        )
        SELECT passage FROM (
            SELECT *, row_number() OVER (PARTITION BY kind, role ORDER BY rank, passage DESC) AS place FROM best
        ) WHERE place <= ? ORDER BY rank
        """,
        *(" OR ".join(map(_phrase, terms)), *values, limit),
    )


def bm25(db: Database, term: str, passages: Iterable[int]) -> dict[int, float]:
    """The term's BM25 score in those of these passages that hold it."""
    # The plus keeps FTS5 from running the query, and counting the term, once for each passage.
    sql = f"SELECT rowid, -bm25(keywords) FROM keywords WHERE keywords MATCH ? AND +rowid {AMONG}"
    return {row[0]: row[1] for row in db.rows(sql, _phrase(term), listed(passages))}


def passing(db: Database, passages: Iterable[int], wanted: Filter) -> list[int]:
    condition, values = wanted.condition()
    sql = f"SELECT value FROM json_each(?) {WITH_ENTRY.format('value')} WHERE {condition}"
    return db.column(sql, listed(passages), *values)


def neighbours(db: Database, entries: Iterable[int]) -> dict[int, tuple[int | None, int | None]]:
    """The entry before and the one after: of a message, what was said in its session; of a commit, within a day."""
    said = f"SELECT seq FROM entries WHERE session = this.session AND {SAID} AND seq"
    committed = "SELECT seq FROM entries WHERE kind = 'commit' AND NOT erased AND (time, seq)"
    shifted = "strftime('%Y-%m-%dT%H:%M:%SZ', this.time, '{} day')"
    rows = db.rows(
        f"""
        SELECT seq, ({said} < this.seq ORDER BY seq DESC LIMIT 1), ({said} > this.seq ORDER BY seq LIMIT 1)
        FROM entries AS this WHERE seq {AMONG} AND {SAID}
        UNION ALL SELECT seq,
            ({committed} < (this.time, this.seq) AND time > {shifted.format(-1)} ORDER BY time DESC, seq DESC LIMIT 1),
            ({committed} > (this.time, this.seq) AND time < {shifted.format(1)} ORDER BY time, seq LIMIT 1)
        FROM entries AS this WHERE seq {AMONG} AND +kind = 'commit'
        """,
        *[listed(entries)] * 2,
    )
    return {seq: (before, after) for seq, before, after in rows}


def dialogues(db: Database, sessions: Iterable[str]) -> set[str]:
    """Those of these sessions that open with more than one voice."""
    opening = f"SELECT role, speaker FROM entries WHERE session = value AND {SAID} ORDER BY seq LIMIT {OPENING}"
    voices = f"SELECT count(DISTINCT role || ifnull(speaker, '')) FROM ({opening})"
    return set(db.column(f"SELECT value FROM json_each(?) WHERE ({voices}) > 1", listed(sessions)))


def heat(db: Database, entries: Iterable[int]) -> dict[int, float]:
    age = f"max(julianday('now') - julianday(last_used), 0) / {HEAT_DAYS}"
    rows = db.rows(f"SELECT seq, uses / (1.0 + {age}) FROM entries WHERE uses AND seq {AMONG}", listed(entries))
    return {row[0]: row[1] or 0 for row in rows}


def speakers(db: Database) -> list[str]:
    return db.column("SELECT DISTINCT speaker FROM entries WHERE speaker IS NOT NULL")


def has_kind(db: Database, kind: Kind) -> bool:
    return db.value("SELECT 1 FROM entries WHERE kind = ? LIMIT 1", kind) is not None


def outer_passages(db: Database, entries: Iterable[int]) -> list[int]:
    """The first and the last passage of each entry."""
    rows = db.rows(f"SELECT min(seq), max(seq) FROM passages WHERE entry {AMONG} GROUP BY entry", listed(entries))
    return [seq for row in rows for seq in row]


def _phrase(term: str) -> str:
    """The term in FTS5's syntax. One that ends in a star stands for all words that begin with it."""
    start = term.removesuffix("*")
    return quoted(start) + term[len(start) :]
