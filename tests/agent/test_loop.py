from itertools import pairwise

import pytest

from agent.context import builder
from agent.events import Finished, Notice, Remembered, Text, ToolFinished, ToolOutput, ToolStarted
from agent.llm.types import Call, ModelError
from memory import Kind, MemError
from tests.conversations import call, text_of


def test_a_turn_reads_edits_runs_and_answers(start, repo):
    chat = start()
    requests = chat.turn(
        "add() is wrong",
        call("read_file", path="calc.py"),
        call("edit_file", path="calc.py", old="a - b", new="a + b"),
        call("shell", command="grep -c 'a + b' calc.py"),
        "Fixed.",
    )
    assert "a - b" in requests[1].parts[-1].text
    assert requests[3].parts[-1].text == "1\n[exit 0]"
    (finished,) = chat.events(Finished)
    assert (finished.answer, finished.steps, finished.usage.output_tokens) == ("Fixed.", 4, 20)


@pytest.mark.parametrize(
    ("bad", "advice"),
    [
        (call("teleport"), "read_file"),
        (call("read_file"), "`path`"),
        (call("glob", pattern="{1..5000}.py"), "too many"),
        (call("read_file", path="calc.py", colour="red"), "`colour`"),
        (call("core_memory_append", section="Project", text="x", scope="team"), "`scope`"),
        (call("archival_memory_insert", text="x", replaces="m_000000000"), "m_000000000"),
        (call("archival_memory_insert", text="x", valid_from="someday"), "someday"),
        (call("archival_memory_insert", text="x", files=["calc.py::nowhere"]), "nowhere"),
        (call("archival_memory_search", query=" "), "empty"),
        (Call("torn", "write_file", {}, fault="The arguments are not JSON."), "not JSON"),
    ],
    ids=lambda value: value.name if isinstance(value, Call) else "",
)
def test_a_bad_call_tells_the_model_how_to_do_better(start, memory, bad, advice):
    chat = start()
    assert advice in chat.turn("go", bad, "Sorry.")[1].parts[-1].text
    assert chat.events(ToolFinished)[0].failed
    assert memory.log() == []


def test_the_message_is_kept_even_if_the_model_fails(start, memory):
    with pytest.raises(ModelError):
        start().turn("Rename the walrus table", ModelError("No credit."))
    assert memory.recall("walrus")[0].text == "Rename the walrus table"


def test_five_identical_failures_end_the_turn(start):
    chat = start()
    with pytest.raises(MemError, match="same failing read_file"):
        chat.turn("go", *(call("read_file", path="missing") for _ in range(9)))
    assert len(chat.model.requests) == 5


def test_a_test_that_fails_after_each_edit_is_no_circle(start):
    rounds = ([call("write_file", path="try.txt", content=str(n)), call("shell", command="false")] for n in range(6))
    assert len(start().turn("go", *rounds, "Gave up.")) == 7


def test_a_turn_ends_at_its_step_limit(start):
    chat = start(max_steps=2)
    with pytest.raises(MemError, match="after 2 steps"):
        chat.turn("go", *(call("glob", pattern="*") for _ in range(3)))
    assert len(chat.model.requests) == 2


def test_each_request_starts_with_the_one_before_even_after_a_resume(start, memory):
    memory.remember("The add function is used by the billing service.")
    chat = start()
    requests = chat.turn(
        "Who uses the add function?", [call("read_file", path="calc.py"), call("glob", pattern="*")], "Billing."
    )
    requests += start(resume=chat.journal.id).turn("And double?")
    assert "billing service" in requests[0].parts[0].text
    for earlier, later in pairwise(requests):
        assert (later.system, later.tools) == (earlier.system, earlier.tools)
        assert later.parts[: len(earlier.parts)] == earlier.parts


def test_a_call_id_that_is_used_again_keeps_its_own_result(start):
    first, second = (Call("call_0", "shell", {"command": f"echo {word}"}) for word in ("one", "two"))
    parts = start().turn("go", first, second, "Done.")[-1].parts
    assert [parts[-3].text[:3], parts[-1].text[:3]] == ["one", "two"]


def test_an_interrupted_reply_is_kept_as_far_as_it_got(start):
    chat = start()
    chat.model.script.append("I was about to")
    events = chat.session.turn("go")
    next(event for event in events if isinstance(event, Text))
    events.close()
    assert "I was about to\n\n[Interrupted" in text_of(chat.turn("go on")[0])


def test_an_interrupted_command_keeps_what_it_had_printed(start):
    chat = start()
    chat.model.script.append(call("shell", command="echo $((40 + 2)); sleep 60"))
    events = chat.session.turn("go")
    next(event for event in events if isinstance(event, ToolOutput))
    events.close()
    assert chat.turn("go on")[0].parts[-2].text.startswith("42\n\n[The user interrupted")


def test_a_step_that_is_cut_short_writes_no_memory_and_runs_nothing_later(start, memory, repo):
    chat = start()
    chat.model.script.append(
        [
            call("core_memory_append", section="Project", text="Releases are on Fridays."),
            call("archival_memory_insert", text="Coupons expire."),
            call("shell", command="touch ran"),
        ]
    )
    events = chat.session.turn("Releases are on Fridays. Coupons expire.")
    next(event for event in events if isinstance(event, ToolStarted) and event.name == "shell")
    events.close()
    request = start(resume=chat.journal.id).turn("go on")[0]
    assert text_of(request).count(builder.UNFINISHED) == 3
    assert (memory.core().read().text, memory.recall("coupons", kinds=[Kind.FACT])) == ("", [])
    assert not (repo / "ran").exists()


def test_if_one_write_no_longer_fits_at_the_commit_none_is_made(start, memory):
    memory.remember_in_core("Tests run with tox.")
    chat = start()
    step = [
        call("core_memory_replace", old="tox", new="nox"),
        call("archival_memory_insert", text="We moved to nox."),
        call("shell", command=f"echo '- Rewritten by hand.' > {memory.core().path}"),
    ]
    requests = chat.turn("We moved to nox.", step, "Done.")
    assert text_of(requests[1]).count("None of this step's memory writes was made") == 2
    assert chat.events(Notice)
    assert not chat.events(Remembered)
    assert memory.recall("nox", kinds=[Kind.FACT]) == []
    assert memory.core().read().text == "- Rewritten by hand.\n"


def test_the_running_conversation_keeps_a_secret_that_the_store_does_not(start, repo):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9" * 2
    (repo / "settings.txt").write_text(f"TOKEN={token}\n")
    chat = start()
    assert token in text_of(chat.turn("look", call("read_file", path="settings.txt"), "Seen.")[1])
    chat = start(resume=chat.journal.id)
    redacted = chat.turn("go on")[0].parts[3].text
    assert token not in redacted
    chat.turn("write it back", call("write_file", path="settings.txt", content=redacted), "Done.")
    assert "redaction mark" in chat.events(ToolFinished)[0].text
    assert token in (repo / "settings.txt").read_text()
