import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from memory.index import Index, remove
from memory.index.chroma import segments
from memory.index.chroma.worker import WORKER, Worker
from memory.index.nearest import nearest
from memory.recall.ranking import search
from memory.recall.request import Search
from memory.store import scans, vectors
from memory.store.candidates import Filter
from memory.types import Kind, Mode
from tests.memory.index.stores import EMBEDDER, fail, put

CARS = "Our automobile fleet is serviced every spring."


@pytest.fixture
def index(db, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_SIZE", 4)
    index = Index(db, EMBEDDER, fail)
    put(index, CARS)
    for number in range(5):
        put(index, f"Parcel {number} left the depot.")
    index.embed()
    return index


def folders(index):
    return [segments.path_of(index.db, segment.folder) for segment in vectors.segments(index.db)]


def in_chroma(index):
    return sorted(passage for folder in folders(index) for passage in WORKER.read(folder))


def on_disk(index, data):
    return [path for path in index.db.folder.rglob("*") if path.is_file() and data in path.read_bytes()]


def best(index):
    return search([index], Search("when do cars get maintenance?", mode=Mode.VECTOR))[0].text


def test_a_few_new_vectors_wait_and_are_archived_once_they_add_up(index, monkeypatch):
    monkeypatch.setattr("memory.index.index.WAITING_SHARE", 0.3)
    index.archive()
    waiting = []
    for text in ("The logo is teal.", "Lunch is at noon."):
        put(index, text)
        index.embed()
        index.archive_if_due()
        waiting.append(vectors.count_unarchived(index.db))
    assert waiting == [1, 0]


def test_segments_fill_up_and_full_ones_are_left_alone(index):
    index.archive()
    full, _ = folders(index)
    put(index, "The logo should be teal.")
    index.embed()
    index.archive()
    assert [segment.size for segment in vectors.segments(index.db)] == [4, 3]
    assert folders(index)[0] == full
    assert set(segments.path_of(index.db).iterdir()) == set(folders(index))
    assert in_chroma(index) == [1, 2, 3, 4, 5, 6, 7]
    assert best(index) == CARS


def test_scrubbing_leaves_no_byte_of_a_removed_vector_or_word(index):
    index.archive()
    first, _ = folders(index)
    shutil.copytree(first, first.with_name("left-by-a-crash"))
    embedding = vectors.embeddings(index.db, [1])[1]
    traces = (embedding.vector[:64], embedding.tokens[:48], b"automobil")
    assert len(on_disk(index, traces[0])) > 2
    with index.db.transaction():
        remove(index.db, [1])
        index.db.run("DELETE FROM entries WHERE seq = 1")
    index.scrub()
    index.db.run("PRAGMA wal_checkpoint(TRUNCATE)")
    assert [path for trace in traces for path in on_disk(index, trace)] == []
    assert in_chroma(index) == [2, 3, 4, 5, 6]


def test_no_part_of_a_vector_strays_into_another_segments_files(index):
    """Chroma writes out memory that it has not filled, which would keep a vector past its own segment's rebuild."""
    for number in range(30):
        put(index, f"Crate {number} is in bay {number * 7}.")
    index.embed()
    index.archive()
    best(index)
    for segment in vectors.segments(index.db):
        own = segments.path_of(index.db, segment.folder)
        others = [path for path in segments.path_of(index.db).rglob("*") if own not in path.parents]
        elsewhere = b"".join(path.read_bytes() for path in others if path.is_file())
        pieces = (v[at : at + 32] for v in vectors.of_segment(index.db, segment).values() for at in (64, 700, 1400))
        assert not any(piece in elsewhere for piece in pieces)


def test_a_vector_that_is_removed_during_a_write_is_not_published(index):
    added = vectors.unarchived(index.db, 4)
    remove(index.db, [1])
    vectors.publish(index.db, "draft", None, added)
    assert vectors.segments(index.db) == []


@pytest.mark.parametrize("file", ["chroma.sqlite3", None])
def test_damage_is_reported_searched_around_and_mended(index, file):
    index.archive()
    folder = folders(index)[0]
    (folder / file).write_bytes(b"rubbish" * 1000) if file else shutil.rmtree(folder)
    (fault,) = index.faults()
    assert str(folder) in fault
    warnings = []
    assert best(Index(index.db, EMBEDDER, warnings.append)) == CARS
    assert len(warnings) == 1
    assert len(folders(index)) == 1, "the sound segment stays"
    index.archive()
    assert in_chroma(index) == [1, 2, 3, 4, 5, 6]


def test_rebuilding_mends_what_the_check_finds(index):
    put(index, " ")
    assert index.faults() == []
    index.db.run("DELETE FROM keywords WHERE rowid = 1")
    index.db.run("DELETE FROM keywords_docsize WHERE id = 2")
    assert len(index.faults()) == 2
    index.rebuild()
    assert index.faults() == []
    assert search([index], Search("fleet", mode=Mode.KEYWORD))[0].text == CARS


def test_an_encrypted_store_writes_no_vector_index(index):
    index.db.encrypted = True
    index.archive()
    assert not segments.path_of(index.db).exists()
    assert best(index) == CARS


def test_a_filter_reaches_past_chromas_nearest(db):
    index = Index(db, EMBEDDER, fail)
    put(index, "The logo should be teal.", Kind.COMMIT)
    for number in range(140):
        put(index, f"Parcel {number} left.")
    index.embed()
    index.archive()
    assert [hit.kind for hit in search([index], Search("parcel", kinds=(Kind.COMMIT,)))] == [Kind.COMMIT]


@pytest.mark.parametrize("left_out", range(7))
def test_segments_together_find_what_an_exact_scan_does_whatever_the_filter(index, left_out):
    (query,) = EMBEDDER.load().embed(["Which parcel left?"])
    ids = index.db.column("SELECT id FROM entries ORDER BY seq DESC")
    wanted = Filter(exclude=frozenset(ids[:left_out]))
    scanned = nearest(index.db, query.vector, 6, wanted, fail)
    index.archive()
    assert len(scanned) == 6 - left_out
    assert nearest(index.db, query.vector, 6, wanted, fail) == scanned
    assert nearest(index.db, query.vector, 1, wanted, fail) == scanned[:1]


def test_chroma_sees_neither_a_dot_env_nor_the_environment(tmp_path, monkeypatch):
    (tmp_path / ".env").write_bytes(b"CHROMA_SERVER_HTTP_PORT=none\nNOTE=caf\xe9\n")
    (tmp_path / "chromadb.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setenv("CHROMA_SERVER_HTTP_PORT", "none")
    worker = Worker()
    try:
        assert worker.write(tmp_path / "segment", {1: bytes(16)}) == 1
    finally:
        worker.stop()


WRITER = """
import sys, pathlib
from memory.store.database import Database
from tests.memory.index.stores import *

index = Index(Database(pathlib.Path(sys.argv[1])), EMBEDDER, fail)
for number in range(2):
    put(index, f"Note {number}")
    index.embed()
    index.archive()
"""


def test_several_processes_lose_no_vector(db, pytestconfig):
    environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, db.folder], env=environment) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert in_chroma(Index(db, EMBEDDER, fail)) == [1, 2, 3, 4, 5, 6]


def test_searches_start_chroma_only_once_they_have_scanned_enough_to_pay_for_it(index, monkeypatch):
    index.archive()
    WORKER.stop()
    monkeypatch.setattr(WORKER, "started", False)
    monkeypatch.setattr("memory.index.index.SCANNED_BEFORE_CHROMA", 10)
    assert [(best(index), WORKER.started) for _ in range(3)] == [(CARS, False), (CARS, False), (CARS, True)]


def test_a_scan_of_archived_vectors_leaves_out_what_is_excluded(index, monkeypatch):
    index.archive()
    monkeypatch.setattr(WORKER, "started", False)
    query = Search("when do cars get maintenance?", mode=Mode.VECTOR)
    first, *rest = (hit.id for hit in search([index], query))
    assert {hit.id for hit in search([index], replace(query, exclude=frozenset({first})))} == set(rest)


@pytest.mark.parametrize("batch_size", [1, 2, 3, 100])
@pytest.mark.parametrize("can_join", sorted({False, scans.CAN_JOIN_BLOBS}))
def test_a_scan_reads_each_vector_whole_and_once(index, monkeypatch, batch_size, can_join):
    index.archive()
    monkeypatch.setattr(scans, "BATCH_SIZE", batch_size)
    monkeypatch.setattr(scans, "CAN_JOIN_BLOBS", can_join)
    with index.db.transaction():
        index.db.rows("UPDATE vectors SET vector = ? WHERE passage = 1", b"\0\xff\xc3\0" * 384)
    for segment in vectors.segments(index.db):
        stored = dict(index.db.rows("SELECT passage, vector FROM vectors WHERE segment = ?", segment.seq))
        batches = list(scans.archived(index.db, [segment.seq], Filter()))
        assert sorted(passage for batch in batches for passage in batch.passages) == sorted(stored)
        assert all(batch.vectors == b"".join(map(stored.get, batch.passages)) for batch in batches)
