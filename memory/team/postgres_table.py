"""The one table that holds a team's facts in Postgres. All repositories share it, so accounts are granted it once."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any

from memory.system.postgres import Connection
from memory.team.server import Row, ServerError, WriteRefusedError

EXACT_UP_TO = 5000
"""A collection with no more facts is searched without the index, in which other repositories' could crowd it out."""
WIDEST_INDEXED = 2000
MOST_CANDIDATES = 1000
"""Both are limits of pgvector's HNSW."""
FLOAT_BYTES = 4

TABLE = """
    CREATE TABLE mem_facts (
        collection text NOT NULL,
        id text NOT NULL,
        kind text NOT NULL,
        text text NOT NULL,
        author text NOT NULL,
        time timestamptz NOT NULL,
        files jsonb NOT NULL,
        embedder text NOT NULL,
        embedding vector NOT NULL,
        account name NOT NULL DEFAULT current_user,
        PRIMARY KEY (collection, id)
    );
    ALTER TABLE mem_facts ENABLE ROW LEVEL SECURITY;
    CREATE POLICY read_all ON mem_facts FOR SELECT USING (true);
    CREATE POLICY change_own ON mem_facts USING (account = current_user);
"""
# An index takes vectors of one width, and repositories may differ in their embedders.
INDEX = """
    CREATE INDEX mem_facts_hnsw_{width:d} ON mem_facts USING hnsw ((embedding::vector({width:d})) vector_ip_ops)
    WHERE vector_dims(embedding) = {width:d}
"""
_ROW = "id, text, jsonb_build_object('kind', kind, 'author', author, 'time', time, 'files', files::text)"
# Vectors have unit length, so their inner product is their cosine. Only with the cast can the index be used.
_NEAREST = f"""
    SELECT {_ROW} FROM (
        SELECT id, text, kind, author, time, files, embedding{{cast}} <#> %(vector)s::vector AS distance FROM mem_facts
        WHERE collection = %(collection)s AND embedder = %(embedder)s AND vector_dims(embedding) = {{width:d}}
        ORDER BY distance LIMIT %(count)s
    ) AS nearest ORDER BY distance + 0  -- The index's order is only about right, and `+ 0` has it sorted again.
"""
_PUT = """
    INSERT INTO mem_facts (collection, id, kind, text, author, time, files, embedder, embedding)
    VALUES (%(collection)s, %(id)s, %(kind)s, %(text)s, %(author)s, %(time)s, %(files)s, %(embedder)s, %(vector)s)
    ON CONFLICT (collection, id) DO UPDATE SET (kind, text, author, time, files, embedder, embedding) = (
        excluded.kind, excluded.text, excluded.author, excluded.time, excluded.files, excluded.embedder,
        excluded.embedding
    )
"""


def exists(db: Connection, name: str = "mem_facts") -> bool:
    return bool(_value(db, "SELECT to_regclass(%s)", name))


def require_pgvector(db: Connection) -> None:
    if not _value(db, "SELECT true FROM pg_available_extensions WHERE name = 'vector'"):
        raise ServerError("it lacks the pgvector extension, which its administrator must install")


def prepare(db: Connection, vector: bytes) -> None:
    """Make whatever is missing for publishing vectors of this width."""
    # Two teammates may be the first at once.
    db.execute("SELECT pg_advisory_xact_lock(hashtext('mem_facts'))")
    if not exists(db):
        _create(db)
    # What could not be taken back is not published.
    may_write = "SELECT bool_and(has_table_privilege('mem_facts', privilege)) FROM unnest(%s::text[]) AS privilege"
    if not _value(db, may_write, ["SELECT", "INSERT", "UPDATE", "DELETE"]):
        raise WriteRefusedError("to share, your account needs `GRANT SELECT, INSERT, UPDATE, DELETE ON mem_facts`")
    width = len(vector) // FLOAT_BYTES
    is_owner = _value(db, "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'mem_facts'::regclass")
    if is_owner and width <= WIDEST_INDEXED and not exists(db, f"mem_facts_hnsw_{width}"):
        db.execute(INDEX.format(width=width))


def embedder_of(db: Connection, collection: str) -> str | None:
    embedder: str | None = _value(db, "SELECT embedder FROM mem_facts WHERE collection = %s LIMIT 1", collection)
    return embedder


def size(db: Connection, collection: str, at_most: int | None = None) -> int:
    query = "SELECT count(*) FROM (SELECT FROM mem_facts WHERE collection = %s LIMIT %s) AS counted"
    return int(_value(db, query, collection, at_most))


def put(db: Connection, collection: str, id: str, text: str, metadata: Mapping[str, str], vector: bytes) -> None:
    db.execute(_PUT, {**metadata, "collection": collection, "id": id, "text": text, "vector": _as_text(vector)})


def find(db: Connection, collection: str, ids: Sequence[str]) -> list[Row]:
    query = f"SELECT {_ROW} FROM mem_facts WHERE collection = %s AND id = ANY(%s)"
    return db.execute(query, [collection, list(ids)]).fetchall()


def delete(db: Connection, collection: str, ids: Sequence[str]) -> None:
    db.execute("DELETE FROM mem_facts WHERE collection = %s AND id = ANY(%s)", [collection, list(ids)])


def nearest(db: Connection, collection: str, embedder: str, vector: bytes, count: int) -> list[Row]:
    width = len(vector) // FLOAT_BYTES
    values = {"collection": collection, "embedder": embedder, "vector": _as_text(vector), "count": count}
    if size(db, collection, EXACT_UP_TO + 1) > EXACT_UP_TO:
        _widen_index_scan(db, count)
        found = db.execute(_NEAREST.format(cast=f"::vector({width})", width=width), values).fetchall()
        # The scan gives up early where most of what is near belongs to other repositories.
        if len(found) == count:
            return found
    return db.execute(_NEAREST.format(cast="", width=width), values).fetchall()


def _widen_index_scan(db: Connection, count: int) -> None:
    db.execute("SELECT set_config('hnsw.ef_search', %s, true)", [str(min(count, MOST_CANDIDATES))])
    db.execute("""
        SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true) FROM pg_extension
        WHERE extname = 'vector' AND string_to_array(extversion, '.')::int[] >= '{0,8}'
    """)


def _create(db: Connection) -> None:
    from psycopg.errors import InsufficientPrivilege

    require_pgvector(db)
    for statement, remedy in (
        ("CREATE EXTENSION IF NOT EXISTS vector", "run `CREATE EXTENSION vector` in that database"),
        (TABLE, "share the first fact, which creates the table mem_facts, or to grant you CREATE on the schema"),
    ):
        try:
            db.execute(statement)
        except InsufficientPrivilege:
            raise WriteRefusedError(f"your account can't set it up, so ask its administrator to {remedy}") from None


def _as_text(vector: bytes) -> str:
    from pgvector import Vector

    return str(Vector(array("f", vector).tolist()).to_text())


def _value(db: Connection, query: str, *values: object) -> Any:
    row = db.execute(query, values).fetchone()
    return row[0] if row else None
