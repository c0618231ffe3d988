"""The passages that entries are indexed as, and their keywords."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.errors import StoreError
from memory.store.database import AMONG, Database, listed
from memory.types import Span

UNSCRUBBED = "index.unscrubbed"
"""Notes that the index's files may still hold something that was removed. Each removal gives it a new value."""

_OF_ENTRIES = f"SELECT seq FROM passages WHERE entry {AMONG}"


@dataclass(frozen=True)
class Passage:
    seq: int
    entry: int
    start: int
    stop: int


def by_seq(db: Database, seqs: Iterable[int]) -> list[Passage]:
    rows = db.rows(f"SELECT * FROM passages WHERE seq {AMONG}", listed(seqs))
    return [Passage(*row) for row in rows]


def count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM passages"))


def insert(db: Database, entry: int, span: Span, terms: str, *, embedded: bool) -> None:
    seq = db.run("INSERT INTO passages (entry, start, stop) VALUES (?, ?, ?)", entry, *span)
    db.run("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", seq, terms)
    if embedded:
        db.run("INSERT INTO vectors (passage) VALUES (?)", seq)


def delete(db: Database, entries: Iterable[int]) -> None:
    """Drop these entries' passages, and the segments that held them, whose other vectors wait to be archived again."""
    seqs = listed(entries)
    if db.value(f"{_OF_ENTRIES} LIMIT 1", seqs) is None:
        return
    db.run(f"DELETE FROM segments WHERE seq IN (SELECT segment FROM vectors WHERE passage IN ({_OF_ENTRIES}))", seqs)
    db.run(f"DELETE FROM keywords WHERE rowid IN ({_OF_ENTRIES})", seqs)
    db.run(f"DELETE FROM passages WHERE seq IN ({_OF_ENTRIES})", seqs)
    db.run("INSERT OR REPLACE INTO meta VALUES (?, hex(randomblob(8)))", UNSCRUBBED)


def merge_keywords(db: Database) -> None:
    """Rewrite the keyword index, which until then still holds the words of deleted rows."""
    db.run("INSERT INTO keywords (keywords) VALUES ('optimize')")


def mark_scrubbed(db: Database, note: str) -> None:
    db.run("DELETE FROM meta WHERE key = ? AND value = ?", UNSCRUBBED, note)


def misindexed(db: Database) -> list[int]:
    """The entries that lack passages or keywords, or have them and should not."""
    return db.column(
        """
        SELECT seq FROM entries WHERE searchable AND NOT erased AND seq NOT IN (SELECT entry FROM passages)
        UNION SELECT entry FROM passages JOIN entries ON entries.seq = entry
            WHERE erased OR NOT searchable OR passages.seq NOT IN (SELECT rowid FROM keywords)
        """
    )


def searchable_among(db: Database, entries: Iterable[int]) -> list[int]:
    return db.column(
        f"SELECT seq FROM entries WHERE searchable AND NOT erased AND seq {AMONG}",
        listed(entries),
    )


def keywords_are_sound(db: Database) -> bool:
    """FTS5's check counts as a write, so the store must be writable."""
    with db.transaction():
        try:
            db.run("INSERT INTO keywords (keywords) VALUES ('integrity-check')")
        except StoreError:
            return False
    return True


def rebuild_keywords(db: Database) -> None:
    db.run("INSERT INTO keywords (keywords) VALUES ('rebuild')")


def quoted(term: str) -> str:
    """The term as an FTS5 string, in which no character is an operator."""
    return '"' + term.replace('"', '""') + '"'
