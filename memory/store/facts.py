"""What facts, procedures and summaries have beyond their entries: intervals, sources, anchors and heat."""

from collections.abc import Iterable
from dataclasses import astuple
from datetime import datetime

from memory.store import entries
from memory.store.database import AMONG, Database, listed
from memory.system.clock import now, stamp
from memory.types import Anchor, Entry, Origin, Source


def saying_the_same(db: Database, fingerprint: str, ended_after: datetime | None = None) -> Entry | None:
    """The one that still holds or, given a time, the first that had not ended by then."""
    condition = "fingerprint = ? AND (valid_to IS NULL OR valid_to > ?)"
    return _one(db, condition, fingerprint, ended_after and stamp(ended_after))


def set_fingerprint(db: Database, id: str, fingerprint: str) -> None:
    db.run("UPDATE entries SET fingerprint = ? WHERE id = ?", fingerprint, id)


def amend(db: Database, id: str, origin: Origin, valid_from: datetime) -> None:
    db.run("UPDATE entries SET origin = ?, time = ? WHERE id = ?", origin, stamp(valid_from), id)


def clear_branch(db: Database, id: str) -> None:
    db.run("UPDATE entries SET branch = NULL WHERE id = ?", id)


def close(db: Database, id: str, valid_to: datetime, replaced_by: str | None) -> None:
    db.run("UPDATE entries SET valid_to = ?, replaced_by = ? WHERE id = ?", stamp(valid_to), replaced_by, id)


def replaced_with(db: Database, id: str) -> list[Entry]:
    """The facts that this one took the place of."""
    return entries.where(db, "replaced_by = ?", id)


def recorded(db: Database, id: str) -> datetime:
    return datetime.fromisoformat(db.value("SELECT recorded FROM entries WHERE id = ?", id))


def summary_of(db: Database, session: str) -> Entry | None:
    return _one(db, "session = ? AND kind = 'summary' AND valid_to IS NULL", session)


def newest_ids(db: Database, limit: int, *, facts_only: bool) -> list[tuple[str, str]]:
    """Each with the start of its text."""
    condition = "kind IN ('fact', 'procedure') AND valid_to IS NULL" if facts_only else "searchable AND NOT erased"
    rows = db.rows(f"SELECT id, substr(text, 1, 200) FROM entries WHERE {condition} ORDER BY seq DESC LIMIT ?", limit)
    return [(id, text) for id, text in rows]


def add_sources(db: Database, id: str, sources: Iterable[Source]) -> None:
    seq = entries.seq_of(db, id)
    db.run_many("INSERT OR IGNORE INTO sources VALUES (?, ?, ?)", ((seq, s.id, s.quote) for s in sources))


def sources_of(db: Database, id: str) -> list[Source]:
    rows = db.rows("SELECT source, quote FROM sources JOIN entries ON seq = entry WHERE id = ?", id)
    return [Source(*row) for row in rows]


def drawn_from(db: Database, ids: Iterable[str]) -> list[tuple[Entry, Source]]:
    """The memories that have any of these as a source."""
    rows = db.rows(
        f"""
        SELECT {entries.COLUMNS}, source, quote FROM sources JOIN entries ON seq = entry
        WHERE source {AMONG}
        """,
        listed(ids),
    )
    return [(entries.from_row(row), Source(row["source"], row["quote"])) for row in rows]


def set_anchors(db: Database, id: str, anchors: Iterable[Anchor]) -> None:
    """An anchor on the same file and symbol is renewed."""
    seq = entries.seq_of(db, id)
    assert seq
    for anchor in anchors:
        db.run("DELETE FROM anchors WHERE entry = ? AND path = ? AND symbol IS ?", seq, anchor.path, anchor.symbol)
        db.run("INSERT INTO anchors VALUES (?, ?, ?, ?, ?)", seq, *astuple(anchor))
        entries.add_files(db, seq, [anchor.path])


def anchors_of(db: Database, id: str) -> list[Anchor]:
    rows = db.rows("SELECT path, symbol, digest, revision FROM anchors JOIN entries ON seq = entry WHERE id = ?", id)
    return [Anchor(*row) for row in rows]


def current_anchors(db: Database) -> list[tuple[str, Anchor]]:
    """The anchors of the facts that still hold, each with its fact's id, hottest first."""
    rows = db.rows(
        """
        SELECT id, path, symbol, digest, revision FROM anchors JOIN entries ON seq = entry
        WHERE valid_to IS NULL ORDER BY uses DESC, seq DESC
        """
    )
    return [(id, Anchor(*anchor)) for id, *anchor in rows]


def count_use(db: Database, ids: Iterable[str]) -> None:
    db.run(
        f"UPDATE entries SET uses = uses + 1, last_used = ? WHERE id {AMONG}",
        *(stamp(now()), listed(ids)),
    )


def hottest(db: Database, least_uses: int) -> list[Entry]:
    condition = "kind = 'fact' AND valid_to IS NULL AND uses >= ?"
    return entries.where(db, condition, least_uses, order="uses DESC, last_used DESC")


def _one(db: Database, condition: str, *values: object) -> Entry | None:
    return next(iter(entries.where(db, condition, *values)), None)
