import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.index import remove
from memory.index.keywords import parts_of
from memory.index.passages import split, texts_of
from memory.store import passages, vectors
from tests.memory.index.stores import EMBEDDER, in_memory, put, say


@given(st.text(max_size=60), st.integers(1, 60))
def test_passages_cover_all_but_white_space_in_order(piece, times):
    text = piece * times
    pieces = [text[start:stop] for start, stop in split(text)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(piece and piece == piece.strip() for piece in pieces)


def test_a_passage_ends_with_its_sentence():
    text = "The linter had nothing to report. " * 200
    assert {text[start:stop][-7:] for start, stop in split(text)} == {"report."}


@pytest.mark.parametrize("piece", ["Refunds are rounded to cents. ", "if (a[i] != b) { x += 1; }\n", "验证用户身份"])
def test_a_passage_fits_the_embedder(piece):
    text = piece * 200
    start, stop = next(split(text))
    offsets, _ = EMBEDDER.load().tokens(text[start:stop])
    assert max(end for _, end in offsets) == stop - start


@pytest.mark.parametrize(
    ("name", "parts"),
    [("parseHTTPHeader2", "parse HTTP Header 2"), ("userIDs", "user IDs"), ("fts5", "fts 5"), ("ab12cd34ef", "")],
)
def test_a_name_is_split_into_its_words_and_a_hash_is_not(name, parts):
    assert parts_of(name) == parts.split()


def test_only_the_ends_of_tool_output_wait_for_vectors():
    index = in_memory()
    say(index, "a", "result", "one more line of a long log\n" * 500)
    assert passages.count(index.db) > 10
    assert vectors.count_missing(index.db) == 2


def test_a_short_message_is_embedded_as_it_is_and_a_long_one_by_its_plain_words():
    index = in_memory()
    say(index, "a", "user", "Is the **cache** cold?")
    say(index, "a", "assistant", "The **cache** is cold in हिंदी. " * 40)
    *long, short = texts_of(index.db, vectors.newest_missing(index.db, 9), set()).values()
    assert short == "Is the **cache** cold?" and len(long) > 1 and set(long) == {"cache cold हिंदी"}


def test_a_call_is_embedded_once_by_its_plain_words():
    index = in_memory()
    arguments = {"path": "src/billing/taxRates.py", "content": "round_cents(7)  # of the total\n" * 200}
    say(index, "a", "call", json.dumps(arguments), tool="write")
    texts = texts_of(index.db, vectors.newest_missing(index.db, 9), set())
    assert list(texts.values()) == ["write tax rates py round cents total"]


def test_output_is_embedded_by_the_words_at_its_ends():
    index = in_memory()
    say(index, "a", "result", "\nCollecting wheels\n" + "1234 5678\n" * 500 + "PermissionError: denied\n")
    texts = texts_of(index.db, vectors.newest_missing(index.db, 9), set())
    assert list(texts.values()) == ["permission error denied", "collecting wheels"]


def test_of_repeated_output_only_the_newest_gets_a_vector_and_that_is_no_fault():
    index = in_memory()
    for number in range(70):
        say(index, "a", "result", f"{number} tests passed")
    for _ in range(2):
        say(index, "a", "user", "Thanks.")
    index.embed()
    assert vectors.embeddings(index.db, range(99)).keys() == {70, 71, 72}
    assert (index.count_due(), index.faults()) == (0, [])


def test_a_removed_entry_leaves_no_row_in_the_index():
    index = in_memory()
    seq = put(index, "The staging host is zebrafinch.")
    index.embed()
    remove(index.db, [seq])
    for table in ("passages", "keywords", "vectors", "token_vectors"):
        assert index.db.value(f"SELECT count(*) FROM {table}") == 0
