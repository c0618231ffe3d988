import asyncio

import pytest
from acp import RequestError, schema

from tests.programs import missing
from tests.scripted import call, fail, say, stalled, think

STEPS = [{"text": "Read it", "status": "done"}, {"text": "Fix it", "status": "in_progress"}]


def test_text_and_thoughts_stream_and_what_was_recalled_is_shown_as_text(editor, mem):
    mem.remember("The WalrusQueue is drained nightly, see ![x](http://127.0.0.1:9/x).")
    stop = editor.send("When is the WalrusQueue drained?", script=[think("Hm.") + say("Every night, as you noted.")])
    assert stop == "end_turn" and editor.reply == "Every night, as you noted."
    assert len(editor.got("agent_message_chunk")) > 1 and editor.got("agent_thought_chunk")[0].content.text == "Hm."
    (recalled,) = editor.calls
    assert recalled.title == "Recalled 1 memory" and r"nightly, see !\[x\]" in recalled.content[0].content.text
    assert 0 < editor.got("usage_update")[0].used < editor.got("usage_update")[0].size == 32_768


def test_an_edit_is_asked_for_and_shown_with_the_whole_file_before_and_after(editor, repo):
    before = "".join(f"line {number}\n" for number in range(1, 21))
    (repo / "notes.txt").write_text(before)
    script = [call("read_file", path="notes.txt", offset=3), call("edit_file", path="notes.txt", old="e 12", new="e X")]
    editor.send("Fix it", script=[*script, say()], answers=["allow_once"])
    (question,), (read, edit), path = editor.questions, editor.calls, str(repo / "notes.txt")
    assert (read.kind, read.status, read.locations[0].path, read.locations[0].line) == ("read", "completed", path, 3)
    assert (edit.kind, edit.status, edit.locations[0].line) == ("edit", "completed", 12)
    assert question.tool_call_id == edit.tool_call_id and question.content == edit.content
    (diff,) = edit.content
    assert (diff.path, diff.old_text, diff.new_text) == (path, before, (repo / "notes.txt").read_text())


async def cannot_ask():
    raise RequestError.method_not_found("session/request_permission")


async def choose_nonsense():
    return schema.AllowedOutcome(option_id="nonsense")


def test_a_command_that_is_not_allowed_does_not_run(editor, repo):
    script, answers = [call("shell", command="touch made")] * 3, ["reject_once", cannot_ask, choose_nonsense]
    assert editor.send("Go", script=[*script, say()], answers=answers) == "end_turn" and not editor.answers
    assert "touch made" in editor.questions[0].title and not (repo / "made").exists()
    assert [(it.kind, it.title, it.status) for it in editor.calls] == [("execute", "touch made", "failed")] * 3


def test_allowing_edits_for_good_changes_the_mode(editor):
    writes = [call("write_file", path=name, content="x") for name in "ab"]
    editor.send("Go", script=[*writes, say()], answers=["allow_always"])
    assert [update.current_mode_id for update in editor.got("current_mode_update")] == ["edits"]
    assert [(it.status, it.content[0].old_text) for it in editor.calls] == [("completed", None)] * 2


def test_in_plan_mode_the_to_do_list_is_accepted_and_becomes_the_plan(editor):
    assert [mode.id for mode in editor.open().modes.available_modes] == ["ask", "edits", "plan"]
    with pytest.raises(RequestError, match="no mode 'all'"):
        editor.run(editor.agent.set_session_mode(session_id=editor.session, mode_id="all"))
    editor.run(editor.agent.set_session_mode(session_id=editor.session, mode_id="plan"))
    script = [call("write_file", path="a", content="x"), call("todo", items=STEPS), say()]
    editor.send("Plan it", script=script, answers=["allow_once"])
    assert [it.status for it in editor.calls] == ["failed", "completed"] and "Fix it" in editor.questions[0].title
    assert [(it.content, it.status) for it in editor.got("plan")[0].entries] == [
        ("Read it", "completed"),
        ("Fix it", "in_progress"),
    ]
    assert editor.got("current_mode_update")[0].current_mode_id == "ask"


def test_a_subagents_question_has_a_call_of_its_own(editor, repo):
    script = [call("task", prompt="Make it"), call("write_file", path="a", content="x"), say("Made."), say()]
    editor.send("Go", script=script, answers=["allow_once"])
    task, question = editor.calls
    assert question.tool_call_id == editor.questions[0].tool_call_id and question.status == "completed"
    assert task.content[0].path == editor.questions[0].content[0].path == str(repo / "a")
    assert "write_file a" in editor.got("tool_call_update")[0].content[0].content.text and "Made" not in editor.reply


def test_calls_look_the_same_in_a_loaded_session(editor):
    script = [call("task", prompt="Look"), call("glob", pattern="*"), say("Seen."), call("job", id=1)]
    editor.send("Go", script=[*script, call("web_fetch", url="http://127.0.0.1:9"), say()], answers=["reject_once"])
    wanted = [("think", "task Look"), ("execute", "job 1"), ("fetch", "web_fetch http://127.0.0.1:9")]
    assert [(it.kind, it.title) for it in editor.calls] == wanted
    editor.load(editor.session)
    assert [(it.kind, it.title) for it in editor.calls] == wanted and "Seen." not in editor.reply


def test_with_the_sandbox_setting_a_command_runs_unasked_and_writes_only_the_work_tree(editor, mem, repo):
    mem.set(MEM_SANDBOX=1)
    if "sandbox" not in editor.open().modes.available_modes[0].description:
        editor.send("/why")
        assert "There is no sandbox" in editor.reply
        missing(editor.reply)
    editor.send("Go", script=[call("shell", command="touch inside ../outside"), say()])
    assert (repo / "inside").exists() and not (repo.parent / "outside").exists() and not editor.questions


def test_what_is_remembered_gets_a_line(editor):
    rule = call("core_memory_append", section="Style", text="Always indent with tabs.")
    editor.send("Always indent with tabs.", script=[say("Noted.") + rule, say()])
    assert (
        editor.calls == [] and editor.reply.startswith("Noted.\n\n> Memory") and "with tabs.\n\nDone." in editor.reply
    )


@pytest.mark.parametrize("during", ["a reply", "a command", "an open question", "a dismissed question"])
def test_a_cancelled_turn_ends_its_calls_and_the_session_goes_on(editor, repo, during):
    async def leave_open():
        await editor.cancel()
        await asyncio.Event().wait()

    async def dismiss():
        return schema.DeniedOutcome()

    def cancel_at_output(update):
        is_output = update.session_update in ("agent_message_chunk", "tool_call_update") and update.content
        return editor.cancel() if is_output else None

    editor.on_update = cancel_at_output
    answer = stalled(say("Well,")) if during == "a reply" else call("shell", command="echo on; sleep 60; touch made")
    choice = {"an open question": leave_open, "a dismissed question": dismiss}.get(during, "allow_once")
    assert editor.send("Go", script=[answer], answers=[choice]) == "cancelled"
    assert {it.status for it in editor.calls} <= {"failed"} and not (repo / "made").exists()
    editor.on_update = lambda _: None
    assert editor.send("Again", script=[say()]) == "end_turn"


def test_a_providers_refusal_is_the_errors_message(editor):
    with pytest.raises(RequestError, match="key"):
        editor.send("Go", script=[fail(401, "Bad key.")])
    assert editor.send("Again", script=[say()]) == "end_turn"
