"""What recall through the code reads: who named a symbol, what was said around that, and a file's commits."""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise

from memory.store import entries
from memory.store.database import AMONG, Database, listed
from memory.store.passages import quoted
from memory.system.clock import stamp
from memory.types import Entry, Kind

COUNTED = 2000
"""A word that is in this many passages is common, and counting on would only take time."""

_MATCHING = "keywords CROSS JOIN passages ON passages.seq = keywords.rowid CROSS JOIN entries ON entries.seq = entry"


def naming(db: Database, name: str, spellings: Sequence[str], limit: int) -> list[Entry]:
    """The newest facts, summaries and messages that have a name in one of these spellings. Output is left out."""
    spelled = " OR ".join("instr(text, ?)" for _ in spellings)
    seqs = db.column(
        f"""
        SELECT DISTINCT entry FROM {_MATCHING} WHERE keywords MATCH ?
        AND (role IN ('user', 'assistant', 'call') OR kind IN ('fact', 'procedure', 'summary')) AND ({spelled})
        ORDER BY keywords.rowid DESC LIMIT ?
        """,
        *(_any_of([name]), *spellings, limit),
    )
    return list(entries.by_seq(db, seqs).values())


def said_with(db: Database, words: Iterable[str], since: datetime | None, limit: int) -> list[Entry]:
    """The messages that match these words best, by BM25."""
    if not (query := _any_of(words)):
        return []
    seqs = db.column(
        f"SELECT entry FROM {_MATCHING} WHERE keywords MATCH ? AND {entries.SAID} AND time >= ? ORDER BY rank LIMIT ?",
        *(query, stamp(since) if since else "", limit),
    )
    found = entries.by_seq(db, seqs)
    return [found[seq] for seq in dict.fromkeys(seqs)]


def turns_around(db: Database, message: Entry, reach: int) -> tuple[list[list[Entry]], int]:
    """What was said in a message's turn and in `reach` turns on each side of it, and which turn is its own."""
    own = entries.seq_of(db, message.id) or 0
    asked = "SELECT seq FROM entries WHERE session = ? AND role = 'user' AND seq"
    earlier = db.column(f"{asked} <= ? ORDER BY seq DESC LIMIT ?", message.session, own, reach + 1) or [0]
    later = db.column(f"{asked} > ? ORDER BY seq LIMIT ?", message.session, own, reach + 1)
    starts = [*reversed(earlier), *later, sys.maxsize][: len(earlier) + reach + 1]
    within = f"session = ? AND seq >= ? AND seq < ? AND {entries.SAID}"
    return [entries.where(db, within, message.session, *turn) for turn in pairwise(starts)], len(earlier) - 1


def sessions_on(db: Database, paths: Iterable[str]) -> dict[str, Entry]:
    """By session: the last of its calls or results that read or changed one of these files."""
    condition = f"""
        seq IN (SELECT max(entry) FROM files CROSS JOIN entries ON seq = entry WHERE path {AMONG}
        AND role IN ('call', 'result') AND NOT erased GROUP BY session)
    """
    return {entry.session or "": entry for entry in entries.where(db, condition, listed(paths))}


def commits_on(db: Database, path: str) -> list[Entry]:
    """Those that changed this file, or one in this folder; newest first."""
    # "0" follows "/", so the range is everything in the folder. An import stores the newest commit first.
    on_path = "seq IN (SELECT entry FROM files WHERE path = ? OR (path > ? AND path < ?)) AND +kind = ?"
    return entries.where(db, on_path, path, f"{path}/", f"{path}0", Kind.COMMIT, order="time DESC, seq")


def commits_starting(db: Database, digits: str) -> list[Entry]:
    return entries.where(db, "kind = ? AND ref >= ? AND ref < ?", Kind.COMMIT, digits, f"{digits}g")


def count_with(db: Database, word: str) -> int:
    """How many passages hold a word, up to `COUNTED`."""
    sql = f"SELECT count(*) FROM (SELECT 1 FROM keywords WHERE keywords MATCH ? LIMIT {COUNTED})"
    return int(db.value(sql, _any_of([word])))


def _any_of(words: Iterable[str]) -> str:
    return " OR ".join(map(quoted, words))
