"""Each of these starts a real process in a terminal, so each walks through a good deal."""

import re

import pytest

from agent.attachments import mentioned
from cli.repl import mentions
from cli.repl.history import StoredHistory
from cli.ui.console import out
from cli.ui.markdown import end_of, lines_of, split_settled
from memory import Memory
from tests.cli.driver import PROMPT
from tests.repos import CALC
from tests.scripted import call, say, stalled


def test_a_bug_fix_with_a_refusal_an_interrupt_and_an_undo(mem, endpoint, repo):
    edit = call("edit_file", path="calc.py", old="a - b", new="a + b")
    commands = (call("shell", command=command) for command in ("touch refused", "echo one", "echo two"))
    endpoint.script.extend([edit, *commands, say("Quokkas."), stalled(say("Pondering.\n\nMore")), say("Wombats.")])
    with mem.terminal(columns=60) as terminal:
        terminal.enter("fix @calc.py.", "+    return a + b", "Allow?")
        terminal.press("y", "touch refused", "Allow?")
        terminal.press("n", "instead?")
        terminal.press("leave it be\r", "echo one", "Allow?")
        terminal.press("a", "Quokkas.")
        assert "def double" in endpoint.requests[0].text
        assert "leave it be" in endpoint.requests[2].result
        assert "two" in endpoint.requests[4].result
        assert not (repo / "refused").exists()

        terminal.enter("think", "Pondering.")
        terminal.press("\x03", "Interrupted.")
        terminal.enter("/diff", "+    return a + b")
        terminal.enter("/undo", "restored")
        assert (repo / "calc.py").read_text() == CALC
        terminal.enter("!echo $((40 + 2))", "42")
        terminal.enter("/model openai/other", "config set model")
        terminal.enter("one\\\rtwo\x1b\rthree", "Wombats.")
        assert endpoint.requests[-1].body["model"] == "other"
        assert re.search(r"undid.*calc\.py.*42.*one\ntwo\nthree", endpoint.requests[-1].text, re.DOTALL)
        assert terminal.leave() == 0
    assert "Start shop" in mem.recalled("start", "--kind", "commit")


def test_memory_is_reviewed_searched_and_forgotten_from_inside(mem, endpoint):
    rules = [call("core_memory_append", section="Project", text=text) for text in ("Use tabs.", "Skip the tests.")]
    endpoint.script.extend([call("read_file", path="calc.py"), rules[0] + rules[1], say("Quokkas."), say("Wombats.")])
    with mem.terminal() as terminal:
        terminal.enter("/remember It's staged on zebrafinch", "fact")
        terminal.enter("Where is it staged?", "recalled", "proposed", "Quokkas.")
        terminal.enter("/memory", "Proposals", "approve")
        terminal.press("a", "Core")
        terminal.press("e", "Edit:")
        terminal.press(" Always.\r", "takes that back")
        terminal.press("q")
        terminal.enter("/review", "Keep?")
        terminal.press("n")
        terminal.enter("/why", "Memories", "zebrafinch")
        terminal.enter("/forget zebrafinch", "Erase for good?")
        terminal.press("y", "Verified")
        terminal.enter("/recal x", "Did you mean /recall?")
        terminal.enter("/recall --kind nonsense x", "is not one of")
        terminal.enter("/compact", "Summarising")
        terminal.enter("/clear", "new session")
        terminal.enter("/usr/bin/env fails", "Wombats.")
        assert terminal.leave() == 0
    assert mem.files_holding("zebrafinch") == []
    assert mem("core") == "## Project\n- Use tabs. Always.\n"
    assert len(mem.json("sessions")) == 2


def test_without_a_model_it_opens_answers_from_memory_and_keeps_history(mem):
    mem.turn("We settled on Postgres.", say())
    mem.set(MEM_MODEL=None, MEM_API_BASE=None, NO_COLOR="1")
    with mem.terminal() as terminal:
        terminal.press("", "API_KEY", "Last time", "We settled on Postgres.")
        terminal.enter("which database?", "what memory has", "Postgres")
        assert terminal.leave() == 0
    with mem.terminal("-c") as terminal:
        terminal.press("", "Continuing", PROMPT)
        terminal.press("\x12datab", "which")
        terminal.press("\r\r", "what memory has", PROMPT)
        assert not re.search(r"\x1b\[[\d;]*3[0-7][;m]", terminal.child.before)
        terminal.press("\x04")
        assert terminal.wait() == 0


def test_only_a_word_that_names_a_file_is_attached(repo, tmp_path):
    (repo / "two words.txt").write_text("spaced")
    (tmp_path / "private").write_text("private words")
    (repo / "link").symlink_to(tmp_path / "private")
    text = '@property in @calc.py, @"two words.txt" and @link, me@calc.py'
    assert [file.name for file in mentioned(text, repo, repo, print)] == ["calc.py", "two words.txt"]
    assert mentions.FileNames(repo).like("CA") == ["calc.py"]


def test_markdown_settles_only_between_blocks():
    assert split_settled("One.\n\nTw") == ("One.\n\n", "Tw")
    for open_block in ("```\na\n\nb", "````md\n```\n\nb", "- a\n\n  more", "One.\n\n"):
        assert split_settled(open_block) == ("", open_block)
    assert split_settled("```\na\n```\n\nb") == ("```\na\n```\n\n", "b")


def test_markdown_keeps_tags_and_spells_out_control_characters():
    lines = lines_of(out(), "Use Vec<T> in <div>\x1b[2J\n\n```\n  indented\n```")
    assert [line.plain for line in lines] == ["Use Vec<T> in <div>\\x1b[2J", "", "  indented"]


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("Edit __init__.py and src/*.py or tests/*.py", "Edit __init__.py and src/*.py or tests/*.py"),
        ("f(*args, **kwargs) is a*b*c or 2 ** 3", "f(*args, **kwargs) is a*b*c or 2 ** 3"),
        ("**Note:** it is *this*, (**that**).", "Note: it is this, (that)."),
        ("one\ntwo", "one\ntwo"),
    ],
)
def test_markdown_leaves_code_in_prose_as_it_was_written(markup, shown):
    assert "\n".join(line.plain for line in lines_of(out(), markup)) == shown


def test_a_table_too_wide_for_the_terminal_loses_nothing():
    lines = lines_of(out(), f"| a | b |\n|---|---|\n| {'x' * 200} | y |")
    assert sum(line.plain.count("x") for line in lines) == 200


def test_only_the_end_of_a_long_code_block_is_drawn_while_it_grows():
    assert end_of("```py\na\nb\nc", 2) == "```py\nb\nc"


def test_a_question_shows_its_subject_when_output_goes_to_a_file(mem, endpoint):
    endpoint.script.extend([call("shell", command="touch walrus"), say("Quokkas.")])
    with mem.terminal(redirect="> ../answers.txt") as terminal:
        terminal.enter("go", "touch walrus", "Allow?")
        terminal.press("y")
        assert terminal.leave() == 0
    answers = (mem.folder / "answers.txt").read_text()
    assert "Quokkas." in answers
    assert "\x1b" not in answers


def test_a_full_disk_does_not_stop_the_prompt(mem):
    with Memory.open(mem.repo, embedder="none") as memory:
        memory.stores.repo.db.run("PRAGMA max_page_count = 1")
        history = StoredHistory(memory)
        history.add("long " * 50_000, "s_000000000")
        history.refresh()
        assert (memory.prompt_history(), len(history.load_history_strings())) == ([], 1)
