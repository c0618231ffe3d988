import pytest

from agent.llm.types import ModelError
from agent.sleep import MOST_FAILURES, STEPS_PER_PIECE, estimate, sleep
from memory import Kind, MemError, Origin, Status
from memory.sessions.sleep_queue import DAILY_TOKENS, HOT_USES
from tests.conversations import ScriptedModel, call, text_of

SAID = "Invoices are always numbered per customer."


def sleep_on(memory, *script, window=100_000, **options):
    model = ScriptedModel(window)
    return model.play(sleep(memory, model, **options), script)


def test_sleep_learns_with_sources_and_only_once(start, memory):
    start().turn(f"By the way: {SAID}")
    learn = call("archival_memory_insert", text="Invoices are numbered per customer.", quote=SAID)
    requests = sleep_on(memory, learn, "Numbering is settled. Open: credit notes.")
    assert not {tool.name for tool in requests[0].tools} & {"shell", "write_file", "edit_file", "memory_forget"}
    story = memory.show(memory.recall("invoices", kinds=[Kind.FACT])[0].id)
    assert (story.hit.origin, story.hit.rests_on_origin) == (Origin.INFERRED, Origin.USER)
    assert SAID in story.sources[0].text
    assert len(memory.sessions()) == 1
    assert sleep_on(memory) == []
    assert "credit notes" in text_of(start().turn("Where were we?")[0])


def test_a_session_that_went_on_gets_one_summary_of_it_all(start, memory):
    chat = start()
    chat.turn(SAID)
    sleep_on(memory, "First summary.")
    chat.turn("Refunds are rounded down.")
    brief = text_of(sleep_on(memory, "Second summary.")[0])
    assert ("First summary." in brief, "Refunds are" in brief, SAID in brief) == (True, True, False)
    hits = memory.recall("summary", kinds=[Kind.SUMMARY])
    assert [hit.text for hit in hits if hit.status is Status.CURRENT] == ["Second summary."]


def test_a_correction_replaces_the_fact_that_sleep_was_shown(start, memory):
    old = memory.remember("The API port is 8000.")
    start().turn("The API port is 9000 now.")
    requests = sleep_on(memory, call("archival_memory_insert", text="The API port is 9000.", replaces=old.id), "Moved.")
    assert old.id in text_of(requests[0])
    assert memory.show(old.id).hit.status is Status.SUPERSEDED


def test_a_contradiction_is_left_to_the_user(start, memory):
    old = memory.remember("The API port is 8000.")
    start().turn("Is the API port 9000?")
    sleep_on(memory, call("report_contradiction", id=old.id, text="The API port is 9000."), "Unclear.")
    assert memory.show(old.id).hit.status is Status.CURRENT
    memory.approve(memory.pending()[0].hit.id)
    assert memory.show(old.id).hit.status is Status.SUPERSEDED


def test_a_hot_fact_may_be_proposed_for_core(start, memory):
    fact = memory.remember("Coupons expire after a week.")
    for _ in range(HOT_USES):
        start().turn("When do coupons expire?")
    requests = sleep_on(memory, call("propose_for_core", id=fact.id), *["Asked about coupons."] * HOT_USES)
    assert [item.hit.text for item in memory.pending()] == [fact.text]
    assert memory.core().read().text == ""
    assert "propose_for_core" not in {tool.name for tool in requests[-1].tools}


def test_recalled_text_is_not_learned_from_again(start, memory):
    memory.remember("The staging host is zebrafinch.")
    start().turn("hello", call("archival_memory_search", query="staging host"), "Hello.")
    assert "zebrafinch" not in text_of(sleep_on(memory, "Greetings.")[0]).partition("# Transcript")[2]


def test_a_long_session_is_taken_in_pieces_that_miss_nothing(start, memory):
    chat = start()
    for number in range(6):
        chat.turn(f"Opening{number}. " + "Some more words. " * 200 + f"Closing{number}.")
    chat.turn("".join(f"Point{number} is made at some length. " for number in range(600)))
    requests = sleep_on(memory, *["So far, points."] * 20, window=8000)
    assert len(requests) > 1
    told = "".join(map(text_of, requests))
    assert all(f"Closing{number}." in told for number in range(6))
    assert all(f"Point{number} " in told for number in range(600))


@pytest.mark.parametrize("nonsense", [ModelError("No credit."), "", '{"name": "save"}'])
def test_a_failure_stops_it_and_loses_nothing(start, memory, nonsense):
    start().turn(SAID)
    with pytest.raises(ModelError):
        sleep_on(memory, nonsense)
    assert memory.log() == []
    assert SAID in text_of(sleep_on(memory, "Numbering.")[0])


def test_a_session_that_defeats_the_model_does_not_hold_up_the_next(start, memory):
    start().turn(SAID)
    start().turn("Refunds are rounded down.")
    with pytest.raises(ModelError, match="1 of the sessions"):
        sleep_on(memory, *(call("glob", pattern="*") for _ in range(STEPS_PER_PIECE)), "Refunds.")
    (request,) = sleep_on(memory, "Numbering.")
    assert SAID in text_of(request)


def test_sessions_that_keep_failing_go_last_and_are_then_tried_only_when_asked_with_nothing_else_to_do(start, memory):
    for number in range(MOST_FAILURES):
        start().turn(f"Riddle {number}.")
    start().turn(SAID)
    nonsense = [""] * MOST_FAILURES
    with pytest.raises(ModelError):
        sleep_on(memory, *nonsense)
    with pytest.raises(ModelError):
        sleep_on(memory, "Numbering.", *nonsense)
    assert [hit.text for hit in memory.recall("numbering", kinds=[Kind.SUMMARY])] == ["Numbering."]
    assert not memory.sleep_queue().is_worth_an_idle_sleep() and sleep_on(memory, idle=True) == []
    start().turn("Refunds are rounded down.")
    assert len(sleep_on(memory, "Refunds.")) == 1
    assert estimate(memory, 100_000).sessions == len(sleep_on(memory, *["Riddles."] * MOST_FAILURES)) == MOST_FAILURES


def test_a_poor_summary_does_not_hide_what_was_last_asked(start, memory):
    start().turn("Begin the walrus migration")
    sleep_on(memory, "Blah.")
    assert "walrus migration" in text_of(start().turn("Good morning")[0])


def test_what_is_forgotten_during_sleep_is_not_learned(start, memory):
    start().turn(f"The host is zebrafinch.\n{SAID}")

    def forget_meanwhile():
        with memory.reopen() as elsewhere:
            elsewhere.forget("zebrafinch")
        return call("archival_memory_insert", text="The host is zebrafinch.")

    with pytest.raises(MemError, match="forgotten meanwhile"):
        sleep_on(memory, forget_meanwhile, "About zebrafinch.")
    assert not any("zebrafinch" in hit.text for hit in memory.recall("host"))


def test_an_idle_sleep_skips_imports_and_keeps_to_the_days_budget(start, memory, tmp_path):
    (tmp_path / "old.jsonl").write_text('{"text": "An imported message."}\n')
    memory.import_paths([tmp_path / "old.jsonl"])
    assert sleep_on(memory, idle=True) == []
    start().turn(SAID)
    memory.sleep_queue().spend(DAILY_TOKENS - 100)
    assert sleep_on(memory, idle=True) == []
    assert estimate(memory, 100_000).sessions == 2
    assert len(sleep_on(memory, "One.", "Two.")) == 2


def test_one_process_sleeps_at_a_time(start, memory):
    start().turn(SAID)
    with memory.sleep_queue().claimed(), pytest.raises(MemError, match="Another mem"):
        sleep_on(memory, "Numbering.")
