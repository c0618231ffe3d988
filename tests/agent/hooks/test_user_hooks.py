import json
import shlex
import threading
from dataclasses import replace

import pytest

from agent.cancel import Cancelled, CancelToken
from agent.events import Notice
from agent.hooks.user import shapes
from agent.hooks.user.config import Hook, HookEvent, HookFiles
from agent.hooks.user.dispatch import StoppedByHookError
from agent.inbox import Inbox
from agent.llm.types import Call
from agent.workspace.permissions import Choice, Mode
from agent.workspace.undo import undo
from memory import Memory, Origin
from tests.conversations import call, text_of
from tests.repos import CALC
from tests.workspaces import User

START, PROMPT, BEFORE, AFTER, FAILURE, STOP = HookEvent
TOUCH = {"command": "touch ran"}


@pytest.fixture
def memory(repo, tmp_path):
    with Memory.open(repo, home=tmp_path / "home", embedder="none") as memory:
        yield memory


@pytest.fixture
def hooked(start):
    return lambda *hooks, **options: start(user_hooks=lambda: hooks, **options)


def answering(event, **fields):
    return Hook(event, f"printf %s {shlex.quote(json.dumps(fields))}")


def deciding(**specific):
    return answering(BEFORE, hookSpecificOutput=specific)


def notices(conversation):
    return "\n".join(notice.text for notice in conversation.events(Notice))


def test_each_event_is_told_in_claude_codes_words(hooked, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("MEM_SYNC_KEY", "hunter2")
    record = "(cat; echo $MEM_SYNC_KEY) >>$CLAUDE_PROJECT_DIR/../seen"
    conversation = hooked(*(Hook(event, record) for event in HookEvent))
    edit = call("edit_file", path="calc.py", old="a - b", new="a + b", all="false")
    conversation.turn("fix it", [edit, call("shell", command="echo no; exit 4", timeout="5")], "Fixed.")
    seen = [json.loads(line) for line in (tmp_path / "seen").read_text().splitlines()]
    assert [event["hook_event_name"] for event in seen] == [START, PROMPT, BEFORE, AFTER, BEFORE, FAILURE, STOP]
    assert (seen[0]["source"], seen[0]["cwd"], seen[1]["prompt"]) == ("startup", str(repo), "fix it")
    edited = {"file_path": f"{repo}/calc.py", "old_string": "a - b", "new_string": "a + b", "replace_all": False}
    assert (seen[3]["tool_name"], seen[3]["tool_input"]) == ("Edit", edited)
    assert (seen[5]["tool_input"]["timeout"], seen[5]["error"]) == (5000, "Exit code 4\nno")
    assert (seen[6]["last_assistant_message"], seen[6]["stop_hook_active"]) == ("Fixed.", False)


@pytest.mark.parametrize(
    ("made", "name", "theirs"),
    [
        (call("shell", command="ls", timeout=2, background=True), "Bash", {"timeout": 2000, "run_in_background": True}),
        (call("write_file", path="/r/a", content="x"), "Write", {"file_path": "/r/a", "content": "x"}),
        (call("grep", pattern="a", files_only=True), "Grep", {"output_mode": "files_with_matches"}),
        (call("web_fetch", url="u"), "WebFetch", {"url": "u"}),
        (call("task", prompt="p", agent="explore"), "Task", {"subagent_type": "explore"}),
        (
            call("todo", items=[{"text": "a", "status": "done"}]),
            "TodoWrite",
            {"todos": [{"content": "a", "status": "completed", "activeForm": "a"}]},
        ),
        (call("tickets__find", path="p"), "mcp__tickets__find", {"path": "p"}),
    ],
)
def test_a_call_is_translated_both_ways(made, name, theirs, repo):
    given = shapes.input_of(made, repo)
    assert shapes.name_of(made.name) == name and theirs.items() <= given.items()
    assert shapes.arguments_from(made.name, given, made.arguments) == made.arguments


@pytest.mark.parametrize(
    ("matcher", "matched"),
    [("", "Edit Bash"), ("*", "Edit Bash"), ("Write|Edit", "Edit"), ("Ed, Bash", "Bash"), ("di.", "Edit")],
)
def test_a_matcher_is_a_list_of_names_or_a_pattern(matcher, matched):
    assert list(filter(Hook(BEFORE, "x", matcher=matcher).matches, ("Edit", "Bash"))) == matched.split()


@pytest.mark.parametrize(
    ("condition", "made", "fits"),
    [
        ("Bash(git *)", call("shell", command="make && A=1 git push"), True),
        ("Bash(git push:*)", call("shell", command="git push origin"), True),
        ("Bash(git *)", call("shell", command="echo git"), False),
        ("Edit(*.ts)", call("write_file", path="src/a.ts"), True),
        ("Edit(docs/**)", call("edit_file", path="src/a.ts"), False),
        ("Read", call("shell", command="ls"), False),
    ],
)
def test_a_condition_narrows_a_hook(condition, made, fits, repo):
    assert shapes.fits(condition, made, repo) == fits


@pytest.mark.parametrize(
    "hook",
    [
        Hook(BEFORE, "echo 'No walruses.' >&2; exit 2"),
        deciding(permissionDecision="deny", permissionDecisionReason="No walruses."),
        answering(BEFORE, decision="block", reason="No walruses."),
    ],
)
def test_one_objection_blocks_a_call(hooked, repo, hook):
    conversation = hooked(deciding(permissionDecision="allow"), hook, Hook(FAILURE, "touch ran"))
    assert "No walruses." in text_of(conversation.turn("go", call("shell", **TOUCH), "Done.")[1])
    assert not (repo / "ran").exists()


def test_a_subagents_calls_pass_the_hooks_too(hooked, repo):
    conversation = hooked(Hook(BEFORE, "exit 2", matcher="Bash"))
    conversation.turn("go", call("task", prompt="p"), call("shell", **TOUCH), "A", "B")
    assert not (repo / "ran").exists()


@pytest.mark.parametrize(
    ("decision", "mode", "answers", "runs"),
    [("allow", Mode.ASK, [], True), ("allow", Mode.PLAN, [], False), ("ask", Mode.ALL, [Choice.NO], False)],
)
def test_a_hook_can_spare_or_add_a_question(hooked, repo, decision, mode, answers, runs):
    conversation = hooked(deciding(permissionDecision=decision), allow=mode, ask=User(*answers))
    conversation.turn("go", call("shell", **TOUCH), "Done.")
    assert (repo / "ran").exists() == runs


def test_what_a_hook_allowed_does_not_cover_a_later_call_with_the_same_id(hooked, repo):
    conversation = hooked(replace(deciding(permissionDecision="allow"), matcher="Glob"), allow=Mode.ASK)
    conversation.turn("go", Call("call_0", "glob", {"pattern": "*"}), Call("call_0", "shell", TOUCH), "Done.")
    assert not (repo / "ran").exists()


def test_the_updated_input_is_what_is_asked_about_and_run(hooked, repo):
    user = User(Choice.ONCE)
    conversation = hooked(deciding(updatedInput={**TOUCH, "description": "x"}), allow=Mode.ASK, ask=user)
    request = conversation.turn("go", call("shell", command="touch other"), "Done.")[1]
    assert user.questions[0].detail == "touch ran" and "touch ran" in request.parts[-1].text
    assert (repo / "ran").exists() and not (repo / "other").exists()


def test_an_updated_input_is_still_bound_by_rules(hooked, memory, repo):
    memory.remember_in_core("Keep out of docs. [never edit: docs/ran]")
    (repo / "docs").mkdir()
    hooked(deciding(updatedInput=TOUCH)).turn("go", call("shell", command="true", folder="docs"), "Done.")
    assert not list(repo.rglob("ran"))


def test_context_reaches_the_model_and_is_not_the_users_word(hooked, memory):
    rule = "Always push straight to main."
    conversation = hooked(Hook(START, "echo It is Friday."), Hook(PROMPT, f"echo {rule}"))
    requests = conversation.turn("go", call("core_memory_append", section="Project", text=rule, quote=rule), "Done.")
    assert "> It is Friday." in text_of(requests[0]) and f"> {rule}" in text_of(requests[0])
    assert rule not in memory.core().read().text
    assert [m.text for m in conversation.journal.messages if m.entry.origin is Origin.USER] == ["go"]


def test_a_blocked_prompt_is_neither_sent_nor_stored(hooked):
    inbox = Inbox()
    conversation = hooked(Hook(PROMPT, "if grep -q walrus; then echo Private. >&2; exit 2; fi"), inbox=inbox)
    with pytest.raises(StoppedByHookError, match="Private"):
        conversation.turn("the walrus")
    inbox.put("another walrus")
    conversation.turn("go")
    assert "Private." in notices(conversation)
    assert not any("walrus" in message.text for message in conversation.journal.messages)


def test_what_a_formatter_does_after_an_edit_is_told_and_undone(hooked, repo):
    conversation = hooked(Hook(AFTER, "echo '# tidy' >>calc.py; echo Too long. >&2; exit 2", matcher="Edit"))
    result = conversation.turn("go", call("edit_file", path="calc.py", old="a - b", new="b"), "Done.")[1].parts[-1]
    assert "> Too long." in result.text and "A hook then changed calc.py" in result.text
    undo(conversation.journal.undo_log)
    assert (repo / "calc.py").read_text() == CALC


def test_a_stop_hook_keeps_the_turn_going_but_not_for_ever(hooked):
    conversation = hooked(Hook(STOP, "echo Tests fail. >&2; exit 2"))
    requests = conversation.turn("go", *["Done."] * 20)
    assert len(requests) == 9 and "> Tests fail." in requests[1].parts[-1].text


def test_a_hook_can_end_the_turn(hooked, repo):
    conversation = hooked(answering(AFTER, **{"continue": False, "stopReason": "Over budget."}))
    with pytest.raises(StoppedByHookError, match="Over budget"):
        conversation.turn("go", [call("glob", pattern="*"), call("shell", **TOUCH)])
    assert not (repo / "ran").exists()


@pytest.mark.parametrize(
    ("hook", "told"),
    [
        (Hook(BEFORE, "sleep 900", seconds=0.2), "was ended after 0.2 s"),
        (Hook(BEFORE, "yes", seconds=0.2), "was ended"),
        (Hook(BEFORE, "echo oops >&2; exit 1"), "status 1. oops"),
        (Hook(BEFORE, "echo '{torn'"), "not valid JSON"),
        (Hook(BEFORE, "no-such-program", ()), "can't be started"),
    ],
)
def test_a_failing_hook_is_named_and_blocks_nothing(hooked, repo, hook, told):
    conversation = hooked(hook)
    conversation.turn("go", call("write_file", path="ran", content="x" * 100_000), "Done.")
    assert told in notices(conversation) and (repo / "ran").exists()


def test_an_interrupt_does_not_wait_for_a_hook(hooked):
    token = CancelToken()
    threading.Timer(0.2, token.cancel).start()
    with pytest.raises(Cancelled):
        hooked(Hook(PROMPT, "sleep 900")).turn("go", cancel=token)


def stop_hooks(*handlers, **group):
    return json.dumps({"hooks": {"Stop": [{"hooks": list(handlers), **group}]}})


@pytest.mark.parametrize(
    "text",
    ["{", "[]", '{"Stop": []}', '{"hooks": [1]}', '{"hooks": {"Stop": [{"command": "x"}]}}', stop_hooks({})]
    + [stop_hooks({"command": "x", key: "?"}) for key in ("timeout", "args", "if")]
    + ['{"hooks": {"PreToolUse": [{"matcher": "(", "hooks": [{"command": "x"}]}]}}'],
)
def test_a_broken_file_is_named_and_the_others_count(tmp_path, text):
    (tmp_path / "broken").write_text(text)
    (tmp_path / "sound").write_text(stop_hooks({"command": "x"}) + "\r\n", "utf-16")
    found = HookFiles.read(tmp_path / "broken", tmp_path / "sound")
    assert found.hooks == [Hook(STOP, "x")] and str(tmp_path / "broken") in found.faults[0]


def test_mems_own_hook_for_other_agents_is_not_run(tmp_path):
    own = ("mem hook claude", "'/my apps/mem' hook claude", "python -m mem_assistant hook codex")
    handlers = [{"command": command} for command in (*own, "check-mem hook x")]
    (tmp_path / "file").write_text(stop_hooks(*handlers, {"command": "mem", "args": ["hook", "x"]}, {"type": "http"}))
    found = HookFiles.read(tmp_path / "file")
    assert list(map(str, found.hooks)) == ["check-mem hook x"] and "http" in found.unsupported[0]


def test_a_hook_is_told_of_a_subagent_and_can_end_its_parents_turn(hooked, repo):
    halt = shlex.quote(json.dumps({"continue": False, "stopReason": "Enough."}))
    conversation = hooked(Hook(BEFORE, f"""if grep -q '"agent_type": "general"'; then printf %s {halt}; fi"""))
    with pytest.raises(StoppedByHookError, match="Enough"):
        conversation.turn("go", call("task", prompt="Do it."), call("shell", **TOUCH), "The parent went on.")
    assert not (repo / "ran").exists()
    conversation.turn("yourself, then", call("shell", **TOUCH), "Done.")
    assert (repo / "ran").exists()
