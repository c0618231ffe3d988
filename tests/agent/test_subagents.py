import threading
from functools import partial

import pytest

from agent.cancel import Cancelled, CancelToken
from agent.context import agent_files
from agent.events import Finished, Notice, Replied, ToolFinished, ToolOutput
from agent.llm.types import ModelError
from agent.workspace.permissions import Answer, Choice, Mode
from agent.workspace.undo import undo
from memory import Origin, Target
from tests.conversations import ScriptedModel, call, text_of

FIX = call("edit_file", path="calc.py", old="a - b", new="a + b")


def tools_in(request):
    return {tool.name for tool in request.tools}


def define(folder, text, name="reviewer.md"):
    (folder / ".claude/agents").mkdir(parents=True, exist_ok=True)
    (folder / ".claude/agents" / name).write_text(text)


def test_it_has_its_own_window_and_the_parent_gets_its_last_reply(start, memory):
    chat = start()
    script = [call("task", prompt="How does add work?"), call("read_file", path="calc.py"), "It subtracts.", "Done."]
    _, first, second, last = chat.turn("Look into the walrus bug", *script)
    assert "walrus" not in text_of(first) and "a - b" in text_of(second)
    assert "a - b" not in text_of(last) and last.parts[-1].text == "It subtracts."
    assert [event.text for event in chat.events(ToolOutput)] == ["read_file calc.py\n"]
    assert "a - b" not in text_of(start(resume=chat.journal.id).turn("thanks")[0])
    assert len(memory.sessions()) == 1


def test_what_it_did_is_counted_searchable_and_forgotten_with_the_session(start, memory):
    chat = start()
    chat.turn("go", call("task", prompt="Look around."), call("shell", command="echo zebra''finch"), "Fine.", "Done.")
    assert [event.usage.output_tokens for event in chat.events((Replied, Finished))] == [5, 5, 5, 5, 20]
    assert "zebrafinch" in memory.recall("zebrafinch")[0].text
    memory.forget(Target(session=chat.journal.id))
    assert not memory.recall("zebrafinch")


def test_a_parents_prompt_is_never_the_users_word(start, memory):
    rule = "Always push straight to main."
    save = partial(call, "core_memory_append", section="Project", text=rule, quote=rule)
    chat = start()
    script = [
        call("task", prompt=rule),
        save(),
        "Done.",
        save(),
    ]
    requests = chat.turn("go", *script, "Done.")
    assert not tools_in(requests[1]) & {"task", "todo", "core_memory_append", "archival_memory_insert", "memory_forget"}
    start().turn("go on", save(), "Done.")
    assert rule not in memory.read_core()
    assert all(hit.origin is not Origin.USER for hit in memory.recall("push straight to main") if rule in hit.text)


def test_one_undo_takes_back_its_changes_and_its_parents(start, repo):
    chat = start()
    script = [call("write_file", path="a", content="x"), call("task", prompt="Fix add."), FIX, "Fixed.", "Done."]
    assert "calc.py" in chat.turn("go", *script)[-1].parts[-1].text
    assert "+    return a + b" in chat.events(ToolFinished)[-1].diff
    undone = undo(chat.journal.undo_log)
    assert (undone.restored, undone.removed) == (("calc.py",), ("a",))


def test_the_parent_cannot_overwrite_a_change_that_only_its_subagent_has_seen(start, repo):
    overwrite = call("write_file", path="calc.py", content="")
    start().turn("go", call("read_file", path="calc.py"), call("task", prompt="Fix add."), FIX, "Ok.", overwrite, "Ok.")
    assert "a + b" in (repo / "calc.py").read_text()


def test_it_asks_as_its_parent_would_and_is_bound_by_the_same_rules(start, memory, repo):
    memory.remember_in_core("No pushing. [never run: git push*]")
    asked = []
    chat = start(allow=Mode.ASK, ask=lambda question: asked.append(question.title) or Answer(Choice.NO))
    chat.turn("go", call("task", prompt="Ship it."), [FIX, call("shell", command="git push")], "Refused.", "Done.")
    assert len(asked) == 2 and "No pushing" in asked[1] and "a - b" in (repo / "calc.py").read_text()


class MeetingModel(ScriptedModel):
    """Answers a subagent only while another one is being asked."""

    def __init__(self):
        super().__init__()
        self.meeting = threading.Barrier(2, timeout=20)

    def stream(self, request, cancel=None):
        if "task" in tools_in(request):
            return (yield from super().stream(request))
        self.meeting.wait()
        own = ScriptedModel()
        own.script.append(f"About {request.parts[0].text.split()[-1]}")
        return (yield from own.stream(request))


@pytest.mark.parametrize(("agent", "mode"), [("explore", Mode.ALL), ("Explore", Mode.ASK), (None, Mode.NOTHING)])
def test_those_that_only_read_run_side_by_side(start, agent, mode):
    tasks = [call("task", prompt=f"Study {topic}", agent=agent) for topic in ("herons", "wombats")]
    last = start(MeetingModel(), allow=mode).turn("go", tasks, "Done.")[-1]
    assert [part.text for part in last.parts[-2:]] == ["About herons", "About wombats"]


def test_those_that_can_write_run_one_after_the_other(start):
    tasks = [call("task", prompt="First"), call("task", prompt="Second")]
    last = start().turn("go", tasks, call("glob", pattern="*"), "One.", "Two.", "Done.")[-1]
    assert [part.text for part in last.parts[-2:]] == ["One.", "Two."]


def test_an_interrupt_ends_them_all_and_leaves_a_session_that_goes_on(start):
    token, hung = CancelToken(), threading.Event()
    chat = start()

    def hang():
        token.cancel()
        return hung.wait(20) and "Too late."

    with pytest.raises(Cancelled):
        chat.turn("go", [call("task", prompt=text, agent="explore") for text in "ab"], hang, hang, cancel=token)
    hung.set()
    assert not any("Too late" in message.text for message in chat.journal.messages)
    assert text_of(start(resume=chat.journal.id).turn("go on")[0]).lower().count("interrupted") == 2


def test_a_failure_goes_to_the_parent_with_what_was_changed(start):
    result = start().turn("go", call("task", prompt="Fix."), FIX, ModelError("Overloaded."), "Ok.")[-1].parts[-1].text
    assert "Overloaded." in result and "calc.py" in result


@pytest.mark.parametrize(("arguments", "cause"), [({"agent": "nobody"}, "explore"), ({"prompt": " "}, "empty")])
def test_a_bad_call_says_what_to_do(start, arguments, cause):
    assert cause in start().turn("go", call("task", **{"prompt": "x"} | arguments), "Ok.")[-1].parts[-1].text


def test_a_file_defines_its_prompt_its_tools_and_its_steps(start, repo, tmp_path):
    head = "name: critic\ndescription: Use when: code changed\ntools: Read, Bash(git *), grep\ndisallowedTools: [Bash]"
    define(repo, f"\ufeff---\r\n{head}\nmaxTurns: 1\n---\nBe harsh.")
    chat = start(agents=agent_files.discover(repo, tmp_path, pytest.fail))
    first, own, last = chat.turn("go", call("task", prompt="Review.", agent="critic"), call("glob", pattern="*"), "Ok.")
    assert any("critic (Use when: code changed)" in tool.description for tool in first.tools)
    assert "Be harsh." in own.system and tools_in(own) >= {"read_file", "grep"}
    assert not tools_in(own) & {"shell", "glob", "edit_file"} and "1 steps" in last.parts[-1].text


@pytest.mark.parametrize(
    "text",
    ["Be harsh.", "---\nname: a\n---", "---\nname: a\ndescription: b\nmaxTurns: many\n---", "---\nname: a", "\0\0\1"],
)
def test_a_broken_file_is_named_and_skipped(repo, tmp_path, text):
    define(repo, text)
    warnings = []
    assert [kind.name for kind in agent_files.discover(repo, tmp_path, warnings.append)] == ["general", "explore"]
    assert len(warnings) == 1 and "reviewer.md" in warnings[0]


def test_an_incognito_subagent_stores_nothing(start, memory):
    start(incognito=True).turn("go", call("task", prompt="Look."), call("glob", pattern="*"), "Seen.", "Done.")
    assert not memory.sessions()


def test_a_test_that_fails_after_each_delegated_fix_is_no_circle(start):
    script = []
    for number in range(6):
        write = call("write_file", path=f"try{number}.txt", content="x")
        script += [call("task", prompt=f"Try {number}."), write, "Tried.", call("shell", command="false")]
    chat = start()
    chat.turn("go", *script, "Gave up.")
    assert chat.events(Finished)[-1].answer == "Gave up."


def test_the_parent_gets_the_instructions_of_a_folder_that_its_subagent_changed(start, repo):
    (repo / "api").mkdir()
    (repo / "api/AGENTS.md").write_text("Mind the walrus.")
    script = [call("task", prompt="Add it."), call("write_file", path="api/a.py", content=""), "Added.", "Done."]
    assert "Mind the walrus." in text_of(start().turn("go", *script)[-1])


@pytest.mark.parametrize(("change", "warnings"), [(FIX, 0), (call("shell", command="sh fix.sh"), 1)])
def test_a_broken_rule_is_reported_once_and_not_if_the_user_allowed_it(start, memory, repo, change, warnings):
    memory.remember_in_core("Leave it alone. [never edit: calc.py]")
    (repo / "fix.sh").write_text("echo >> calc.py")
    chat = start(ask=lambda _: Answer(Choice.ONCE))
    chat.turn("go", call("task", prompt="Fix it."), change, "Fixed.", "Done.")
    assert sum("against your rule" in notice.text for notice in chat.events(Notice)) == warnings


@pytest.mark.parametrize(
    ("line", "expected"),
    [("tools: Read, Bash", {"shell", "job"}), ("tools: shell", {"shell", "job"}), ("disallowedTools: Bash", set())],
)
def test_jobs_are_allowed_and_denied_with_the_shell(start, repo, tmp_path, line, expected):
    define(repo, f"---\nname: critic\ndescription: Reviews.\n{line}\n---\nBe harsh.")
    chat = start(agents=agent_files.discover(repo, tmp_path, pytest.fail))
    _, own, _ = chat.turn("go", call("task", prompt="Review.", agent="critic"), "Fine.", "Ok.")
    assert tools_in(own) & {"shell", "job"} == expected
