import sqlite3
from contextlib import closing

import pytest

from memory import InputError, Memory, Mode, Search
from memory.recall.search import lacks_commits
from memory.types import Origin, Role
from tests.memory.living import talking


@pytest.fixture
def opened(repo, tmp_path):
    warnings = []
    with Memory.open(repo, home=tmp_path / "home", warn=warnings.append) as memory:
        yield memory, warnings


def texts(hits):
    return [hit.text for hit in hits]


def test_unasked_a_replaced_fact_brings_its_replacement_and_a_retired_one_nothing(opened):
    memory, _ = opened
    old = memory.remember("The API port is 8000.")
    new = memory.remember("We moved to 9000.", replaces=old.id)
    assert texts(memory.search(Search("What is the API port?", auto=True))) == [new.text]
    memory.retire(new.id)
    assert memory.search(Search("What is the API port?", auto=True)) == []


def test_heat_breaks_a_tie_and_no_more(opened):
    memory, _ = opened
    hot, cold = (memory.remember(text) for text in ("Metrics use port 8001.", "Mail needs port 8002."))
    best = memory.remember("The admin port is 9000.")
    with closing(memory.journal()) as journal:
        for _ in range(20):
            journal.add(Role.NOTE, "Shown.", Origin.INFERRED, shown=[hot])
    assert [hit.id for hit in memory.recall("admin port", mode=Mode.KEYWORD)] == [best.id, hot.id, cold.id]


def test_an_old_call_that_only_shares_a_name_is_not_shown_unasked(opened):
    memory, _ = opened
    with closing(memory.journal()) as journal:
        journal.add(Role.CALL, '{"pattern": "billing"}', Origin.INFERRED, tool="grep", call_id="1")
    assert memory.search(Search("Add a refund button to billing", auto=True)) == []
    assert texts(memory.recall("billing")) == ["grep pattern: billing"]


def test_a_damaged_keyword_index_does_not_stop_recall(opened):
    memory, warnings = opened
    memory.remember("The logo should be teal.")
    with closing(sqlite3.connect(memory.stores.repo.db.path)) as raw, raw:
        raw.execute("UPDATE keywords_data SET block = x'ffffffffffffffffffff' WHERE id > 10")
    with memory.reopen() as again:
        assert texts(again.recall("logo", mode=Mode.KEYWORD)) == ["The logo should be teal."]
    assert "keyword index" in warnings[0]


def test_a_search_for_no_hits_is_refused(opened):
    with pytest.raises(InputError, match="one or more"):
        opened[0].recall("logo", k=0)


def test_a_short_fact_has_neighbours_though_as_a_message_it_would_be_too_general(opened):
    memory, _ = opened
    old = memory.remember("Releases go out on Fridays.")
    assert texts(memory.neighbours("release weekly")) == [old.text]


def test_a_fresh_clone_is_known_to_lack_its_commits(opened):
    memory, _ = opened
    assert lacks_commits(memory.stores)
    memory.import_commits()
    assert not lacks_commits(memory.stores)


def test_unasked_nothing_comes_that_core_already_says(opened):
    memory, _ = opened
    rule, question = "Invoices are rounded once, at the end.", Search("How are invoices rounded?", auto=True)
    with talking(memory) as talk:
        talk.say("Remember that invoices are rounded once, at the end")
    reason = memory.remember(f"{rule} The ledger does the same.")
    assert reason.text in texts(memory.search(question))
    memory.retire(reason.id)
    assert len(memory.search(question)) == 1
    memory.remember_in_core(rule)
    assert memory.search(question) == []
    reason = memory.remember(f"{rule} The auditors asked for that.")
    assert texts(memory.search(question)) == [reason.text]
