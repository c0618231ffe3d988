import re
from contextlib import suppress
from unittest.mock import ANY

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent.attachments import Attachment
from agent.context import builder
from agent.llm.types import ModelError, Reply, Request, TooLongError
from memory import Memory, Origin, Role, Target
from tests.conversations import RECAP, Conversation, ScriptedModel, call, text_of

TASK = "Read every part. Never touch the vendor folder."


def reads(repo, number):
    for n in range(number):
        (repo / f"part{n}.txt").write_text(f"ticket{n}x " + "some ordinary words here\n" * 120)
    return [call("read_file", path=f"part{n}.txt") for n in range(number)]


def test_old_output_gives_way_to_an_id_that_brings_it_back(start, repo):
    chat = start(ScriptedModel(8000))

    def read_it_back():
        return call("memory_read", id=re.search(r"brings it back: (m_\w+)", text_of(chat.model.requests[-1]))[1])

    requests = chat.turn(TASK, *reads(repo, 8), read_it_back, "Done.")
    assert "ticket0x" not in text_of(requests[-2])
    assert "ticket0x some ordinary" in requests[-1].parts[-1].text
    assert not chat.model.recaps


def test_a_task_far_longer_than_the_window_keeps_the_users_words(start, repo):
    chat = start(ScriptedModel(8000))
    chat.turn("Always answer in French.")
    requests = chat.turn(TASK, *reads(repo, 90), "Done.")
    assert all(TASK in text_of(request) and "in French" in text_of(request) for request in requests)
    assert RECAP in text_of(requests[-1])
    assert 1 <= len(chat.model.recaps) <= 12
    assert RECAP in chat.model.recaps[-1].parts[0].text


@pytest.mark.parametrize("is_named", [True, False])
def test_a_window_smaller_than_was_said_is_found_out(start, repo, is_named):
    model = ScriptedModel(128_000)
    model.true_window, model.names_its_window = 8000, is_named
    assert len(start(model).turn(TASK, *reads(repo, 20), "Done.")) == 21


def test_a_provider_that_counts_more_tokens_and_never_refuses_is_not_overfilled(start, repo):
    model = ScriptedModel(16_000)
    model.density = 2
    requests = start(model).turn(TASK, *reads(repo, 20), "Done.")
    assert max(map(builder.tokens_in, requests)) * 2 <= 16_000


def test_one_step_may_be_larger_than_the_window(start, repo):
    huge = call("write_file", path="big.txt", content="word " * 20_000)
    requests = start(ScriptedModel(8000)).turn(TASK, reads(repo, 20), huge, "Done.")
    assert "ticket19x" in text_of(requests[1])
    assert TASK in text_of(requests[2])


def test_a_message_too_long_for_the_window_does_not_spoil_the_session(start):
    chat = start(ScriptedModel(8000))
    with pytest.raises(ModelError, match="larger window"):
        chat.turn("words " * 20_000)
    assert "A short one" in text_of(chat.turn("A short one")[0])


def test_long_output_and_attachments_are_cut_to_their_ends(start):
    log = Attachment("build.log", "first\n" + "noise\n" * 100_000 + "last")
    requests = start().turn("why?", call("shell", command="seq 100000"), "Done.", attachments=[log])
    attached, result = requests[1].parts[1].text, requests[1].parts[-1].text
    assert re.search(r"first.*memory_read m_.*last", attached, re.DOTALL)
    assert len(result) <= builder.RESULT_CHARACTERS
    assert re.match(r"1\n.*memory_read m_.*100000", result, re.DOTALL)


def test_compacting_leaves_the_users_words_and_a_recap(start):
    chat = start()
    chat.turn(TASK, call("read_file", path="calc.py"), "Read it.")
    list(chat.session.compact())
    text = text_of(chat.turn("go on")[0])
    assert TASK in text
    assert RECAP in text
    assert "def add" not in text


def test_the_users_messages_that_no_longer_fit_leave_a_few_ids_that_bring_them_back(start):
    chat = start(ScriptedModel(8000))
    for number in range(builder.MOST_STUBS + 3):
        chat.journal.add(Role.USER, f"Wish {number}. {'Some words. ' * 600}Ending {number}.", Origin.USER)
    list(chat.session.compact())

    def read_the_last_back():
        return call("memory_read", id=re.findall(r"memory_read (m_\w+)", opening())[-1], offset=7000)

    def opening():
        return chat.model.requests[0].parts[0].text

    requests = chat.turn("go on", read_the_last_back, "Done.")
    assert re.findall(r"Wish (\d)", opening()) == list("34567") and "left out too: 3." in opening()
    assert "Ending 7." in text_of(requests[-1])


def test_the_text_of_a_slash_command_outlasts_paging_and_steering(front, repo):
    (repo / ".claude/commands").mkdir(parents=True)
    (repo / ".claude/commands/release.md").write_text(f"{'Check it all. ' * 30}Tag the walrus.")
    user = front()
    user.model.window = user.model.true_window = 8000

    def steer():
        user.assistant.inbox.put("And be quick.")
        return call("glob", pattern="calc.py")

    requests = user.turn("/release", steer, *reads(repo, 60), "Done.")
    assert user.model.recaps
    assert all(text_of(request).count("Tag the walrus.") == 1 for request in requests)


def test_paging_keeps_the_text_of_the_latest_slash_command_only(start):
    chat = start()
    chat.turn("/release", command_text="Tag the walrus.")
    chat.model.play(chat.session.initialise(), ["A calculator."])
    list(chat.session.compact())
    text = text_of(chat.turn("go on")[0])
    assert "propose its first memory" in text and "Tag the walrus." not in text


def test_what_is_paged_out_is_not_read_at_each_step_nor_after_resuming(start, repo):
    chat = start()
    chat.turn(TASK, *reads(repo, 5), "Read them.")
    list(chat.session.compact())
    chat.turn("go on", "Going on.")
    expected = [TASK, RECAP, "go on", ANY, "Going on."]
    assert [message.text for message in chat.journal.unpaged] == expected
    assert [message.text for message in start(resume=chat.journal.id).journal.unpaged] == expected


@pytest.mark.parametrize("asked", ["hello", "Who relies on this sign?"])
def test_a_files_facts_come_again_once_they_were_paged_out(start, memory, asked):
    memory.remember("Finance relies on this sign.", files=["calc.py::add"])
    chat = start()
    chat.turn(asked, call("read_file", path="calc.py"), "Read.")
    list(chat.session.compact())
    requests = chat.turn("go on", call("read_file", path="calc.py"), "Read.")
    assert [text_of(request).count("Finance relies") for request in requests] == [0, 1]


def test_a_refusal_after_everything_was_paged_out_is_explained(start):
    chat = start()
    chat.turn(TASK)
    list(chat.session.compact())
    pager, frame = chat.session.pager, Request(("Be brief.",), ())
    pager.shrink(pager.filled(frame), TooLongError("Too long."))
    with pytest.raises(ModelError, match="larger window"):
        list(pager.fit(frame))


def test_what_is_forgotten_while_a_recap_is_written_is_not_in_it(start, memory):
    class Parrot(ScriptedModel):
        def stream(self, request, cancel=None):
            self.recaps.append(request)
            if len(self.recaps) == 1:
                with memory.reopen() as elsewhere:
                    elsewhere.forget("zebrafinch")
            yield from ()
            return Reply(text_of(request).partition("Transcript:")[2])

    chat = start(recap_model=Parrot())
    chat.turn("Where is staging?", "It is on zebrafinch.\nIt is quite slow.")
    list(chat.session.compact())
    text = text_of(chat.turn("go on")[0])
    assert "quite slow" in text
    assert "zebrafinch" not in text


STEP = st.lists(st.sampled_from([10, 900, 9000]), min_size=1, max_size=4)
TURN = st.tuples(
    st.lists(STEP, max_size=6),
    st.none() | st.integers(0, 25),
    st.sampled_from(["nothing", "resume", "compact", "forget"]),
)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(turns=st.lists(TURN, min_size=1, max_size=5))
def test_calls_and_results_pair_up_whatever_happens(repo, tmp_path, turns):
    """The model checks each request's pairs, and refuses one that is too long."""
    for size in (10, 900, 9000):
        (repo / f"file{size}").write_text("walrus\n" + "x" * size)
    with Memory.open(repo, home=tmp_path / "home", embedder="none") as memory:
        model = ScriptedModel(6000)
        chat = Conversation(memory, model)
        for number, (steps, interrupt_at, afterwards) in enumerate(turns):
            model.script.clear()
            model.script.extend(
                [*([call("read_file", path=f"file{size}") for size in step] for step in steps), "Done."]
            )
            before, events = len(model.requests), chat.session.turn(f"Task number {number}.")
            for seen, _ in enumerate(events):
                if seen == interrupt_at:
                    with suppress(KeyboardInterrupt):
                        events.throw(KeyboardInterrupt)
            assert all(f"Task number {number}." in text_of(request) for request in model.requests[before:])
            if afterwards == "resume":
                chat.journal.close()
                chat = Conversation(memory, model, resume=chat.journal.id)
            elif afterwards == "compact":
                list(chat.session.compact())
            elif afterwards == "forget":
                memory.forget(Target(phrase="file900"))
        assert len(chat.turn("One more.")) == 1
        chat.journal.close()
