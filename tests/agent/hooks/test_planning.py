import pytest

from agent.events import ToolFinished
from agent.workspace.permissions import Answer, Choice, Mode, Permissions
from tests.conversations import ScriptedModel, call, text_of

PLAN = [{"text": "Fix the sign", "status": "pending"}, {"text": "Add a test", "status": "pending"}]


def planning(start, mode=Mode.ASK, answer=None):
    asked = []
    chat = start(allow=mode, ask=answer and (lambda question: asked.append(question) or answer))
    chat.permissions = chat.session.workspace.permissions
    chat.permissions.plan_first()
    return chat, asked


def test_it_reads_and_changes_nothing_even_where_everything_is_allowed(start, memory, repo):
    chat, _ = planning(start, Mode.ALL)
    calls = [
        call("read_file", path="calc.py"),
        call("write_file", path="a", content="x"),
        call("shell", command="touch b"),
        call("archival_memory_insert", text="The sign is wrong."),
        call("core_memory_append", section="Current task", text="Fix it."),
        call("todo", items=PLAN),
    ]
    requests = chat.turn("plan it", calls, "The plan.")
    assert "Plan mode is on" in text_of(requests[0])
    assert [event.failed for event in chat.events(ToolFinished)] == [False, *[True] * 5]
    assert not ({"a", "b"} & {path.name for path in repo.iterdir()} or memory.notes().open() or memory.known())


@pytest.mark.parametrize(
    ("mode", "choice", "afterwards"),
    [(Mode.ASK, Choice.ONCE, Mode.ASK), (Mode.ASK, Choice.ALWAYS, Mode.EDITS), (Mode.ALL, Choice.ONCE, Mode.ALL)],
)
def test_an_accepted_plan_becomes_the_to_do_list(start, memory, mode, choice, afterwards):
    chat, asked = planning(start, mode, Answer(choice))
    first, second = chat.turn("plan it", call("todo", items=PLAN), "Starting.")
    assert [question.detail for question in asked] == ["1. Fix the sign\n2. Add a test"]
    assert chat.permissions.mode is afterwards and "Add a test" in memory.notes().open()[0].text
    assert (second.system, second.tools) == (first.system, first.tools)
    assert "Plan mode is off" in second.parts[-1].text


def test_a_refused_plan_is_not_kept_and_the_model_hears_why(start, memory):
    chat, _ = planning(start, answer=Answer(Choice.NO, "No new tests."))
    result = chat.turn("plan it", call("todo", items=PLAN), "I see.")[1].parts[-1].text
    assert "No new tests." in result and chat.permissions.mode is Mode.PLAN and not memory.notes().open()


def test_a_session_that_is_resumed_without_it_is_told_so(start):
    chat, _ = planning(start)
    chat.turn("plan it")
    assert "Plan mode is off" in start(resume=chat.journal.id).turn("do it")[0].parts[-1].text


@pytest.mark.parametrize(
    ("mode", "cycle"),
    [
        (Mode.ASK, "edits plan ask"),
        (Mode.ALL, "ask edits plan all"),
        (Mode.NOTHING, "nothing"),
    ],
)
def test_switching_never_allows_more_than_a_flag_did(mode, cycle):
    permissions = Permissions(mode, None, None)
    assert [permissions.next_mode().value for _ in cycle.split()] == cycle.split()


def test_paging_does_not_take_the_mode_out_of_a_request(start):
    chat = start(ScriptedModel(8000))
    chat.session.workspace.permissions.plan_first()
    chat.turn("plan it", "Many words. " * 1500)
    (request,) = chat.turn("go on")
    assert chat.model.recaps and "Plan mode is on" in text_of(request)
