import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.attachments import mentioned
from agent.formats.numbering import END, numbered, passage, without_markers
from memory import Memory
from memory.forget.target import Target
from tests.conversations import ScriptedModel, call, text_of

LINES = st.lists(st.sampled_from(["", " x", "1→y", "\f", END, "[Lines 1-1:]"]), min_size=1, max_size=6)


@pytest.fixture
def memory(repo, tmp_path):
    with Memory.open(repo, home=tmp_path / "home", embedder="none") as memory:
        yield memory


@given(LINES)
def test_any_lines_get_their_own_numbers(lines):
    shown = [f"{number}→{line}" for number, line in enumerate(lines, 9)]
    assert numbered(f"Before\n{passage(9, lines)}\nAfter").split("\n") == ["Before", *shown, "After"]


def test_a_wrapped_phrase_is_forgotten_and_leaves_no_wrong_number(memory, repo, start):
    (repo / "notes.txt").write_text("first\nmy knee\nsurgery went well\nlast\n")
    talk = start()
    script = [call("read_file", path="notes.txt"), call("read_file", path="calc.py")]
    edit = call("edit_file", path="notes.txt", old="last", new="final")
    attachments = list(mentioned("@notes.txt", repo, repo, pytest.fail))
    assert text_of(talk.turn("look", script, edit, "Done.", attachments=attachments)[-1]).count("2→my knee") == 3
    memory.forget(Target(phrase="knee surgery"))
    text = text_of(talk.turn("and now?")[0])
    assert "knee" not in text and text.count("no numbers") == 3
    assert "\nlast" in text and "→last" not in text and "5→def double" in text


def test_pages_grow_with_the_window_and_are_never_cut(repo, start):
    (repo / "long.txt").write_text("a line of some thirty letters\n" * 5000)
    pages = [
        start(ScriptedModel(window)).turn("go", call("read_file", path="long.txt"), "Done.")[1].parts[-1].text
        for window in (12_000, 200_000)
    ]
    assert len(pages[0]) < 8000 and len(pages[1]) > 50_000
    assert all("Continue with offset" in page and "left out" not in page for page in pages)


def test_a_person_is_shown_a_passage_without_its_markers():
    assert without_markers(passage(3, ["a", "b"]) + "\nMore.") == "a\nb\nMore."


def test_a_wrapped_phrase_is_forgotten_where_the_model_copied_its_numbers(memory, repo, start):
    (repo / "plan.txt").write_text("our plan is\nto buy walruses\n")
    chat, copied = start(), "1→our plan is\n2→to buy walruses"
    chat.turn("go", call("edit_file", path="plan.txt", old=copied, new="nothing"), f"It said:\n```\n{copied}\n```")
    memory.forget(Target(phrase="plan is to buy walruses"))
    assert not any("walruses" in hit.text for hit in memory.transcript(chat.journal.id))
