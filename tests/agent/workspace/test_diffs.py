import subprocess

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from agent.workspace import diffs

texts = st.text("ab\n\n", max_size=30)


@settings(max_examples=40)
@given(st.integers(0, 9), texts, texts)
def test_git_can_apply_any_diff(tmp_path_factory, shared, old, new):
    assume(old != new)
    before, after = "same\n" * shared + old, "same\n" * shared + new
    folder = tmp_path_factory.mktemp("patch")
    (folder / "f").write_text(before)
    subprocess.run(["git", "apply"], cwd=folder, input=diffs.unified("f", before, after).encode(), check=True)
    assert (folder / "f").read_text() == after


def test_a_diff_deep_in_a_file_has_the_right_line_numbers():
    diff = diffs.unified("f", "x\n" * 1000 + "--a\n" + "x\n" * 1000, "x\n" * 1000 + "b\nc\n" + "x\n" * 1000)
    assert "@@ -998,7 +998,8 @@\n" in diff
    assert diffs.tally(diff) == "+2 -1"


def test_the_nearest_match_survives_wrong_indentation_and_a_typo():
    text = "".join(f"def step{n}():\n\treturn {n}\n" for n in range(50)) + "def total(items):\n\treturn sum(items)\n"
    assert diffs.nearest(text, "def totl(items):\n    return sum(items)") == (
        101,
        "def total(items):\n\treturn sum(items)\n",
    )
    assert diffs.nearest(text, "QQQ WWW") is None
    assert diffs.nearest("", "\n") is None


def test_a_diff_that_would_take_too_long_is_coarse_but_complete(monkeypatch):
    before, after = "a\nsame\nb\n", "x\nsame\ny\n"
    assert diffs.tally(diffs.unified("f", before, after)) == "+2 -2"
    monkeypatch.setattr(diffs, "MOST_COMPARISONS", 1)
    assert diffs.unified("f", before, after).endswith("@@ -1,3 +1,3 @@\n-a\n-same\n-b\n+x\n+same\n+y\n")


@pytest.mark.parametrize(
    "block",
    [
        "def {}():\n    start()\n    return None\n\n\n",
        "@cache\n@logged\n@timed\n@checked\ndef {}():\n    pass\n\n",
        "/**\n * Public.\n */\nfunction {}() {{\n  return;\n}}\n\n",
    ],
)
def test_an_inserted_or_removed_function_is_one_whole_block_with_context(block):
    one, two, three = map(block.format, ("one", "two", "three"))
    signed = {sign: "".join(sign + line for line in diffs.lines_of(two)) for sign in "+-"}
    added = diffs.unified("f", one + three, one + two + three)
    assert diffs.added_and_removed(added) == (signed["+"], "")
    assert diffs.added_and_removed(diffs.unified("f", one + two + three, one + three)) == ("", signed["-"])
    assert sum(line.startswith(" ") for line in added.splitlines()) == 2 * diffs.CONTEXT_LINES
