import sys
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

from memory.team.postgres import PostgresServer
from memory.team.server import ServerError, WriteRefusedError
from tests.postgres import server_of, sql

pytest_plugins = ["tests.postgres"]

METADATA = {"kind": "fact", "author": "Ann", "time": "2025-01-01T00:00:00+00:00", "files": "[]", "embedder": "e"}
ALL = "SELECT, INSERT, UPDATE, DELETE ON mem_facts"


def vector(*values):
    return (numpy.array(values) / numpy.linalg.norm(values)).astype("<f4").tobytes()


EAST = vector(1, 0)


def publish(url, id, collection="shop", embedding=EAST, text="A fact.", **metadata):
    server = PostgresServer(url, 60)
    server.establish(collection, "e", embedding)
    server.publish(collection, id, text, METADATA | metadata, embedding)
    return server


def found(server, collection="shop", near=EAST, count=10):
    return [id for id, _, _ in server.search(collection, "e", near, count)[1]]


@pytest.fixture
def account(pytestconfig, postgres):
    return lambda *grants: server_of(pytestconfig).new_account(postgres, *grants)


def test_text_that_looks_like_sql_is_stored_as_it_is(postgres):
    odd = "'); DROP TABLE mem_facts; -- %s %(id)s {width} \\ é🙂"
    server = publish(postgres, odd, odd, text=odd, author=odd)
    ((id, text, metadata),) = server.fetch(odd, [odd])
    assert id == text == metadata["author"] == odd
    assert found(server, odd) == [odd]
    server.delete(odd, [odd])
    assert sql(postgres, "SELECT count(*) FROM mem_facts") == [(0,)]


def test_reading_an_empty_database_creates_nothing(postgres):
    server = PostgresServer(postgres, 60)
    server.delete("shop", ["a"])
    assert (found(server), server.fetch("shop", ["a"]), server.describe("shop")) == ([], [], (None, 0))
    assert sql(postgres, "SELECT to_regclass('mem_facts'), to_regtype('vector')") == [(None, None)]


def test_an_account_that_cannot_set_the_database_up_is_told_what_to_ask_for(postgres, account):
    with pytest.raises(WriteRefusedError, match="CREATE EXTENSION vector"):
        publish(account("CREATE ON SCHEMA public"), "a")
    sql(postgres, "CREATE EXTENSION vector")
    with pytest.raises(WriteRefusedError, match="CREATE on the schema"):
        publish(account(), "a")
    assert found(publish(account("CREATE ON SCHEMA public"), "a")) == ["a"]


def test_an_account_changes_only_the_facts_that_it_shared(postgres, account):
    owner = publish(postgres, "owners")
    ann, bob = publish(account(ALL), "anns"), PostgresServer(bobs := account(ALL), 60)
    with pytest.raises(WriteRefusedError, match="only the account that shared"):
        bob.delete("shop", ["anns"])
    with pytest.raises(WriteRefusedError):
        publish(bobs, "anns", text="Something else.")
    assert [text for _, text, _ in bob.fetch("shop", ["anns"])] == ["A fact."]
    ann.delete("shop", ["anns"])
    publish(bobs, "bobs")
    owner.delete("shop", ["bobs"])
    assert found(bob) == ["owners"]


def test_teammates_may_all_be_the_first_at_once(postgres):
    with ThreadPoolExecutor(3) as pool:
        servers = list(pool.map(lambda id: publish(postgres, id), "abc"))
    assert sorted(found(servers[0])) == ["a", "b", "c"]


def test_repositories_may_have_vectors_of_any_width(postgres):
    for width in (2, 3, 2001):
        embedding = vector(*[1] * width)
        assert found(publish(postgres, "a", f"of {width}", embedding), f"of {width}", embedding) == ["a"]
    indexes = sql(postgres, "SELECT indexname FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%' ORDER BY 1")
    assert indexes == [("mem_facts_hnsw_2",), ("mem_facts_hnsw_3",)]


def test_the_index_loses_no_hits_to_another_repositorys_nearer_facts(postgres, account, monkeypatch):
    monkeypatch.setattr("memory.team.postgres_table.EXACT_UP_TO", 5)
    publish(postgres, "first", "crowd")
    insert = """
        INSERT INTO mem_facts SELECT %s, n, 'fact', '', 'Ann', now(), '[]', 'e',
        ARRAY[cos(%s + n / 300.0), sin(%s + n / 300.0)]::vector FROM generate_series(1, %s) AS n
    """
    sql(postgres, insert, ["crowd", 0, 0, 400])
    sql(postgres, insert, ["shop", 2, 2, 20])
    # A table this small needs pushing to the index, and to a scan that gives up.
    options = "?options=-c%20enable_sort%3Doff%20-c%20hnsw.max_scan_tuples%3D1"
    reader = PostgresServer(account("SELECT ON mem_facts") + options, 60)
    assert found(reader) == [str(n) for n in range(1, 11)]
    assert found(reader, "crowd", count=3) == ["first", "1", "2"]
    scans = "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = 'mem_facts_hnsw_2'"
    # A session reports its scans as it ends.
    assert any(sql(postgres, scans) == [(2,)] for _ in range(200))


@pytest.mark.parametrize("library", ["psycopg", "pgvector"])
def test_a_missing_library_names_the_extra(library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ServerError, match=r"extra `postgres`.* install .\.\[postgres\]"):
        PostgresServer("postgresql://127.0.0.1:1/team", 60).describe(None)
