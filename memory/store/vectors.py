"""The passages' vectors, and which of Chroma's segments holds each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from memory.store.database import AMONG, Database, listed

EMBEDDER = "index.embedder"
"""Notes which embedder made the vectors."""


@dataclass(frozen=True)
class Embedding:
    vector: bytes
    """Unit length, float32."""
    tokens: bytes
    """For each token that carries meaning, one bit for each dimension."""


@dataclass(frozen=True)
class Segment:
    seq: int
    folder: str
    size: int


def adopt(db: Database, embedder: str) -> None:
    """Make this the store's embedder. Another's vectors can't be compared with its own, so they go."""
    if db.get(EMBEDDER) == embedder:
        return
    with db.transaction():
        if db.get(EMBEDDER) != embedder:
            db.run("DELETE FROM segments")
            db.run("DELETE FROM token_vectors")
            db.run("UPDATE vectors SET vector = NULL WHERE vector IS NOT NULL")
            db.put(EMBEDDER, embedder)


def count(db: Database) -> int:
    """Of the passages that have a vector or wait for one."""
    return int(db.value("SELECT count(*) FROM vectors"))


def count_missing(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM vectors WHERE vector IS NULL"))


def newest_missing(db: Database, limit: int) -> list[int]:
    return db.column("SELECT passage FROM vectors WHERE vector IS NULL ORDER BY passage DESC LIMIT ?", limit)


def fill(db: Database, embedder: str, embeddings: Mapping[int, Embedding], repeats: Iterable[int] = ()) -> bool:
    """Keep these vectors, unless the store has changed its embedder since they were begun. `repeats` get none."""
    with db.transaction():
        if db.get(EMBEDDER) != embedder:
            return False
        db.run(f"DELETE FROM vectors WHERE vector IS NULL AND passage {AMONG}", listed(repeats))
        for passage, embedding in embeddings.items():
            db.run("UPDATE vectors SET vector = ? WHERE passage = ? AND vector IS NULL", embedding.vector, passage)
            db.run(
                "INSERT OR IGNORE INTO token_vectors SELECT passage, ? FROM vectors WHERE passage = ?",
                *(embedding.tokens, passage),
            )
    return True


def embeddings(db: Database, passages: Iterable[int]) -> dict[int, Embedding]:
    rows = db.rows(
        f"""
        SELECT passage, vector, bits FROM vectors JOIN token_vectors USING (passage)
        WHERE passage {AMONG}
        """,
        listed(passages),
    )
    return {passage: Embedding(vector, bits) for passage, vector, bits in rows}


def of_segment(db: Database, segment: Segment) -> dict[int, bytes]:
    return _vectors(db, "segment = ?", segment.seq)


def unarchived(db: Database, limit: int) -> dict[int, bytes]:
    return _vectors(db, "segment IS NULL ORDER BY passage LIMIT ?", limit)


def count_unarchived(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM vectors WHERE segment IS NULL AND vector IS NOT NULL"))


def segments(db: Database) -> list[Segment]:
    return [Segment(*row) for row in db.rows("SELECT seq, folder, size FROM segments ORDER BY seq")]


def publish(db: Database, folder: str, base: Segment | None, added: Mapping[int, bytes]) -> None:
    """Name `folder` as holding `base` and `added`, unless any of that was removed or changed while it was written."""
    with db.transaction():
        current = _vectors(db, f"passage {AMONG}", listed(added))
        if current != added or (base and base not in segments(db)):
            return
        if base:
            seq = base.seq
            db.run("UPDATE segments SET folder = ?, size = size + ? WHERE seq = ?", folder, len(added), seq)
        else:
            seq = db.run("INSERT INTO segments (folder, size) VALUES (?, ?)", folder, len(added))
        db.run(f"UPDATE vectors SET segment = ? WHERE passage {AMONG}", seq, listed(added))


def drop(db: Database, segment: Segment) -> None:
    """Give up a segment, unless it has been replaced. Its vectors wait to be archived again."""
    db.run("DELETE FROM segments WHERE folder = ?", segment.folder)


def _vectors(db: Database, condition: str, *values: object) -> dict[int, bytes]:
    rows = db.stream(f"SELECT passage, vector FROM vectors WHERE vector IS NOT NULL AND {condition}", *values)
    return {row["passage"]: row["vector"] for row in rows}
