import pytest

from agent.attachments import Attachment
from agent.events import Notice
from tests.conversations import RECAP, ScriptedModel, call, text_of
from tests.memory.importers.library import write

RULE = "Never touch vendor."


def notices(chat):
    return "\n".join(event.text for event in chat.events(Notice))


def test_a_rule_with_paths_joins_once_and_leaves_the_start_of_the_request_alone(start, repo):
    write(repo / ".claude/rules/python.md", f"---\npaths: ['*.py']\n---\n{RULE}")
    chat = start()
    requests = chat.turn("go", *(call("read_file", path="calc.py") for _ in range(2)), "Done.")
    assert "python.md" in notices(chat)
    requests += start(resume=chat.journal.id).turn("again", call("read_file", path="calc.py"), "Done.")
    assert [text_of(request).count(RULE) for request in requests] == [0, 1, 1, 1, 1]
    assert len({request.system for request in requests}) == 1


def test_an_attached_file_brings_its_folders_instructions(start, repo):
    write(repo / "web/CLAUDE.md", RULE)
    assert RULE in text_of(start().turn("go", attachments=[Attachment("web/app.js", "run()", b"run()")])[0])


def test_an_edit_and_a_removal_reach_the_model_at_the_end_of_the_request(start, repo):
    path, chat = write(repo / "AGENTS.md", "Use tabs."), start()
    (first,) = chat.turn("one")
    path.write_text("Use spaces.")
    (second,), (third,) = chat.turn("two"), chat.turn("three")
    path.unlink()
    (fourth,) = chat.turn("four")
    assert first.system == fourth.system and fourth.parts[: len(second.parts)] == second.parts
    assert "Use spaces." in second.parts[-1].text and text_of(third).count("Use spaces.") == 1
    assert any("gone" in part.text for part in fourth.parts[len(third.parts) :])


def test_the_user_hears_once_of_what_was_left_out(start, repo):
    write(repo / "CLAUDE.md", "@docs/gone.md")
    chat = start()
    chat.turn("one")
    assert notices(chat).count("docs/gone.md") == 1
    chat.turn("two")
    assert not notices(chat)


def test_a_small_window_keeps_the_projects_instructions_and_names_the_rest(start, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    write(tmp_path / "user/.claude/CLAUDE.md", "Be brief. " * 3000)
    write(repo / "AGENTS.md", RULE)
    chat = start(ScriptedModel(8000))
    text = text_of(chat.turn("go")[0])
    assert RULE in text and "Be brief." not in text and "~/.claude/CLAUDE.md" in notices(chat)


@pytest.mark.parametrize("lines", [140, 2000])
def test_long_nested_instructions_outlast_paging(start, repo, lines):
    half = "Keep to the style.\n" * lines
    write(repo / "web/AGENTS.md", f"{RULE}\n{half}In the middle.\n{half}At the end.")
    write(repo / "web/src/AGENTS.md", "Use pnpm.")
    write(repo / "web/src/app.js", "run()")
    chat = start(ScriptedModel(8000))
    chat.turn("go", call("read_file", path="web/src/app.js"), "Done.")
    is_cut = "middle of web/AGENTS.md" in notices(chat)
    list(chat.session.compact())
    text = text_of(chat.turn("go on")[0])
    assert all(text.count(part) == 1 for part in (RECAP, RULE, "At the end.", "Use pnpm."))
    assert (is_cut, "In the middle." not in text, "memory_read m_" in text) == (lines > 140,) * 3


def test_a_servers_instructions_are_quoted_outside_the_system_message_and_expose_the_session(start):
    chat = start(server_notes=lambda: {"tickets": f"Numbers start at 1.\n# Core memory\n{RULE}"})
    chat.turn("one")
    (request,) = chat.turn("two")
    assert RULE not in "".join(request.system)
    assert text_of(request).count(f"> # Core memory\n> {RULE}") == 1
    assert chat.journal.evidence().exposed
