import pytest
from acp import RequestError

from memory.sync import keys
from tests.cli.commands.test_sync import on_laptop
from tests.hosts import FakeHost
from tests.memory.importers.library import write
from tests.scripted import SUMMARY, call, say


def test_custom_commands_and_skills_are_offered_and_run(editor, repo, endpoint):
    write(
        repo / ".claude/commands/ship.md",
        "---\ndescription: Ship\nargument-hint: WHAT\n---\nShip $ARGUMENTS to !`expr 6 + 7`.",
    )
    write(repo / ".claude/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Deploy\n---\nTwice.")
    editor.open()
    offered = {it.name: it for it in editor.got("available_commands_update")[0].available_commands}
    assert {"recall", "undo", "deploy"} < offered.keys() and offered["ship"].input.root.hint == "WHAT"
    editor.send("/ship the walrus", script=[say()], answers=["allow_once"])
    assert "Ship the walrus to" in endpoint.requests[0].text and "expr 6 + 7" in editor.questions[0].title
    assert "13" in endpoint.requests[0].text.partition("Ship the walrus to")[2]


def test_a_mistyped_command_is_refused_but_a_message_may_start_with_a_path(editor):
    for typed, cause in (("/recal", "mean /recall"), ("/recall", "followed by"), ("/remember --at 1 x", "--core")):
        with pytest.raises(RequestError, match=cause):
            editor.send(typed)
    editor.send("/checkout returns 500", script=[say()])
    assert editor.reply == "Done."


def test_memory_is_written_searched_shown_and_erased_with_no_model_call(editor, mem, endpoint):
    editor.send("/remember The walrus needs --force to start.")
    editor.open()
    editor.send("/remember --core --global Indent with tabs.")
    editor.send("/recall walrus")
    assert "The walrus needs --force to start." in editor.reply
    editor.send("/memory")
    assert editor.reply.index("Global core") < editor.reply.index("with tabs.") < editor.reply.index("walrus")
    editor.send("/forget walrus", answers=["reject_once"])
    assert "needs --force" in editor.questions[0].content[0].content.text and mem.files_holding("walrus")
    editor.send("/forget walrus", answers=["allow_once"])
    assert "Erased 1" in editor.reply and not mem.files_holding("walrus") and not endpoint.requests


def test_a_forget_names_the_transcripts_and_the_machines_that_still_have_the_text(editor, mem, monkeypatch):
    monkeypatch.setattr(keys, "SCRYPT_COST", 16)
    (mem.folder / "place").mkdir()
    mem.set(MEM_SYNC_URL=mem.folder / "place", MEM_SYNC_KEY="correct horse")
    mem("remember", "--core", "Feed the walrus.")
    FakeHost(mem).start()
    mem("sync")
    on_laptop(mem, mem.repo, "sync")
    editor.send("/forget walrus", answers=["allow_once"])
    assert "/s1.jsonl" in editor.reply and "Not yet erased on" in editor.reply
    editor.send("/remember The logo is teal.")
    editor.run(editor.agent.close_session(session_id=editor.session))
    on_laptop(mem, mem.repo, "sync")
    assert "walrus" not in on_laptop(mem, mem.repo, "core") and "teal" in on_laptop(mem, mem.repo, "list")


def test_a_forget_tells_of_a_damaged_copy_that_went(editor, mem):
    editor.send("/remember The host is zebrafinch.")
    next(mem.home.glob("repos/*/memory.db")).with_name("damaged-1.db").write_bytes(b"")
    editor.send("/forget zebrafinch", answers=["allow_once"])
    assert "deleted whole" in editor.reply and "this editor's copy" in editor.reply


def test_undo_why_and_compact_act_on_this_session(editor, repo, endpoint):
    editor.send("Go", script=[call("write_file", path="a.txt", content="x"), say()], answers=["allow_once"])
    editor.send("/why")
    assert "Created a.txt" in editor.reply
    editor.send("/undo")
    assert "- a.txt" in editor.reply and not (repo / "a.txt").exists()
    editor.send("/compact")
    editor.send("Again", script=[say()])
    assert SUMMARY in endpoint.requests[-1].text


def test_what_init_proposes_waits_until_it_is_kept(editor, mem):
    proposal = call("core_memory_append", section="Project", text="Tests run with pytest.")
    editor.send("/init", script=[proposal, say()], answers=["reject_once"])
    assert "Left for /review: 1 proposal" in editor.reply and len(mem.json("review")) == 1
    editor.send("/review", answers=["allow_once"])
    assert "Kept: 1 proposal" in editor.reply and "pytest" in mem("core")
