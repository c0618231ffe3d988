from hypothesis import given, settings
from hypothesis import strategies as st

from agent.events import ToolFinished, ToolOutput, ToolStarted
from agent.workspace import diffs
from cli.ui.console import styled
from cli.ui.diff import rows_of
from cli.ui.live import LiveDisplay
from cli.ui.wrapping import gaps_in


@settings(max_examples=60)
@given(st.lists(st.text("ab", min_size=1, max_size=9), max_size=12), st.integers(10, 20))
def test_no_word_that_fits_a_row_is_broken(words, width):
    text = " ".join(words)
    gaps = gaps_in(text, width)
    shown = "".join(" " * gaps.get(at, 0) + character for at, character in enumerate(text))
    assert [word for at in range(0, len(shown), width) for word in shown[at : at + width].split()] == words


def test_a_wide_character_is_not_split_over_two_rows():
    assert gaps_in("漢字漢字", 5) == {2: 1}


def test_a_diff_has_numbers_and_a_line_that_looks_like_a_header_is_kept():
    middle = "".join(f"{n}\n" for n in range(2, 10))
    diff = diffs.unified("q.sql", f"-- old\n{middle}", f"++ new\n{middle}end\n") + diffs.unified("b", None, "x\n")
    assert [styled(*row).plain for row in rows_of(diff, names_files=True)] == [
        *("q.sql", " 1 --- old", " 1 +++ new", " 2  2", " 3  3", " 4  4", " ⋮", " 7  7", " 8  8", " 9  9", "10 +end"),
        *("b  new", " 1 +x"),
    ]


def test_a_diff_tells_of_a_deletion_a_missing_newline_and_a_binary_file():
    diff = diffs.unified("a", "x", None) + "Binary file b changed\n"
    assert [styled(*row).plain for row in rows_of(diff, names_files=True)] == [
        *("a  deleted", "1 -x", "\\ No newline at end of file", "Binary file b changed")
    ]


def test_calls_that_run_side_by_side_each_keep_their_own_output_and_name(capsys):
    display = LiveDisplay()
    for id in "ab":
        display.show(ToolStarted("task", {}, id, subject=f"seek {id}"))
    for id in "ba":
        display.show(ToolOutput(f"grep {id}\n", id))
    assert [row.plain[2:] for row in display.frame()] == ["task seek a", "grep a", "task seek b", "grep b"]
    display.show(ToolFinished("task", "", False, "a"))
    display.close(is_complete=False)
    assert capsys.readouterr().out == "● task seek a\n✗ task seek b\n  grep b\n"
