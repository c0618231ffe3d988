from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from agent.workspace.diffs import unified
from cli.acp.edits import Edit, edits_in

LINES = [
    "a\n",
    "b\n",
    "\n",
    "-- a/x\n",
    "++ b/x\n",
    "@@ -1 +1 @@\n",
    "\\ No newline at end of file\n",
    "1\n2\n3\n" * 3,
    "c",
]
TEXTS = st.lists(st.sampled_from(LINES), max_size=10).map("".join)


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TEXTS, TEXTS, st.booleans())
def test_a_diff_and_the_file_give_back_both_texts(tmp_path, before, after, is_made):
    assume(before != after)
    (tmp_path / "x").write_text(after if is_made else before)
    changed, new = edits_in(unified("x", before, after) + unified("y", None, after), tmp_path, "", is_made=is_made)
    assert (changed.before, changed.after, new) == (before, after, Edit(tmp_path / "y", None, after, 1))


@pytest.mark.parametrize(("about", "path"), [("Edited srv/x.", "/repo/srv/x"), ("Edited /srv/x.", "/srv/x")])
def test_without_the_file_each_hunk_is_shown_by_itself(about, path):
    middle = "=\n" * 9
    edits = edits_in(unified("srv/x", f"a\n{middle}b\n", f"A\n{middle}B\n"), Path("/repo"), about, is_made=True)
    assert list(edits) == [
        Edit(Path(path), "a\n=\n=\n=\n", "A\n=\n=\n=\n", 1),
        Edit(Path(path), "=\n=\n=\nb\n", "=\n=\n=\nB\n", 11),
    ]


def test_a_deleted_file_keeps_its_name(tmp_path):
    assert list(edits_in(unified("x", "a\n", None), tmp_path, "", is_made=True)) == [Edit(tmp_path / "x", "a\n", "", 1)]
