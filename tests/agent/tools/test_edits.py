import json

import pytest

from agent.attachments import mentioned
from agent.formats.numbering import numbered
from agent.tool import ToolError
from agent.tools.files import edit_file, read_file, write_file
from agent.tools.search import grep
from tests.repos import CALC
from tests.workspaces import new_workspace

PICTURE = "QUJD" * 500


@pytest.fixture
def workspace(db, repo):
    return new_workspace(db, repo)


def code(source, *outputs):
    lines = source.splitlines(keepends=True)
    return {"cell_type": "code", "execution_count": 1, "id": "a", "metadata": {}, "outputs": outputs, "source": lines}


@pytest.fixture
def notebook(repo):
    plot = {"output_type": "display_data", "data": {"image/png": PICTURE, "text/plain": ["<Figure>"]}}
    error = {"output_type": "error", "ename": "KeyError", "traceback": ['\x1b[31mKeyError\x1b[0m in load("é")']}
    title = {"cell_type": "markdown", "source": f"# Sales\n![](data:image/png;base64,{PICTURE})"}
    cells = [title, code('sales = load("é")\nplot(sales)', plot, error), code("export(sales)")]
    document = {"cells": cells, "metadata": {"kernel": "python3"}, "nbformat": 4, "nbformat_minor": 5}
    (repo / "a.ipynb").write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n")
    return repo / "a.ipynb"


def test_the_result_shows_each_changed_place_with_its_new_numbers(workspace, repo):
    (repo / "a.txt").write_text("x\n" + "".join(f"line {n}\n" for n in range(2, 20)) + "x\n")
    assert numbered(edit_file(workspace, "a.txt", "x", "y\nz", all=True).text).split("\n") == [
        *("Edited a.txt (+4 -2).", "1→y", "2→z", "3→line 2", "4→line 3", "…"),
        *("19→line 18", "20→line 19", "21→y", "22→z"),
    ]


def test_a_large_change_is_shown_in_part(workspace):
    text = edit_file(workspace, "calc.py", "a * 2", "a\n" + f"x = '{'y' * 900}'\n" * 300).text
    assert len(text) < 9000 and "More changed" in text


def test_a_syntax_error_is_told_to_the_model_and_the_user(workspace):
    for output in edit_file(workspace, "calc.py", "a * 2", "(a * 2"), write_file(workspace, "b.py", "def f(:\n"):
        assert "syntax error" in output.text and "syntax error" in output.summary
    assert "syntax" not in edit_file(workspace, "calc.py", "a - b", "a + b").text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("5→def double(a):\n6→    return a * 2", "5→def double(a):\n6→    return a * 3"),
        ("double(a):\n6→    return a * 2\n", "double(a):\n    return a * 3\n"),
        ("     6\t    return a * 2", "    return a * 3"),
    ],
)
def test_pasted_line_numbers_are_taken_out(workspace, repo, old, new):
    assert "Line numbers" in edit_file(workspace, "calc.py", old, new).text
    assert (repo / "calc.py").read_text() == CALC.replace("a * 2", "a * 3")


def test_numbers_that_are_in_the_file_stay(workspace, repo):
    (repo / "a.tsv").write_text("1\tone\n2\ttwo\n")
    edit_file(workspace, "a.tsv", "2\ttwo", "3\tthree")
    with pytest.raises(ToolError, match="is not in"):
        edit_file(workspace, "a.tsv", "7\tone", "8\tuno")
    assert (repo / "a.tsv").read_text() == "1\tone\n3\tthree\n"


def test_an_edit_across_look_alikes_keeps_them(workspace, repo):
    (repo / "a.md").write_text("It’s 5\u00a0EUR a parcel.\n")
    assert "U+00A0" in edit_file(workspace, "a.md", "It's 5 EUR a", "It's 6 EUR for a").text
    assert (repo / "a.md").read_text() == "It’s 6\u00a0EUR for a parcel.\n"


@pytest.mark.parametrize(
    ("text", "new", "named"),
    [
        ("costs 5 E\u200bUR", "costs 6 EUR", "ZERO WIDTH SPACE"),
        ("costs 5\u00a0EUR", "costs 5 EUR", "NO-BREAK SPACE"),
        ("costs 5\u00a0EUR\ncosts\u00a05 EUR", "costs 6 EUR", "NO-BREAK SPACE"),
    ],
)
def test_a_character_that_stands_in_the_way_is_named(workspace, repo, text, new, named):
    (repo / "a.md").write_text(text)
    with pytest.raises(ToolError, match=named):
        edit_file(workspace, "a.md", "costs 5 EUR", new)


def test_a_notebook_is_read_searched_and_attached_as_cells(workspace, repo, notebook):
    (attached,) = mentioned("@a.ipynb", repo, repo, pytest.fail)
    for text in numbered(read_file(workspace, "a.ipynb").text), numbered(attached.text):
        assert '5→# %% [code] cell 2\n6→sales = load("é")' in text
        assert "KeyError in" in text and "image/png, not shown" in text and PICTURE not in text
    assert grep(workspace, "sales = ").text == 'a.ipynb:6:sales = load("é")'


def test_an_edit_of_a_cell_changes_no_other_byte(workspace, notebook):
    before = notebook.read_text()
    output = edit_file(workspace, "a.ipynb", 'load("é")\nplot(sales)\n', 'read("é")\nplot(sales)\n')
    assert notebook.read_text() == before.replace("sales = load", "sales = read")
    assert '6→sales = read("é")' in numbered(output.text)


def test_cells_are_added_and_removed(workspace, notebook):
    edit_file(workspace, "a.ipynb", "plot(sales)", "plot(sales)\n# %% [markdown]\nTotals\n# %% [code]\nsum(sales)")
    edit_file(workspace, "a.ipynb", "export(sales)", "")
    _, plot, heading, total = json.loads(notebook.read_text())["cells"]
    assert (plot["source"][-1], len(plot["outputs"])) == ("plot(sales)", 2)
    assert (heading["cell_type"], heading["source"]) == ("markdown", ["Totals"])
    assert (total["source"], total["outputs"]) == (["sum(sales)"], []) and total["id"] != heading["id"]


def test_a_notebooks_metadata_is_edited_as_json(workspace, notebook):
    edit_file(workspace, "a.ipynb", '"python3"', '"julia"')
    assert json.loads(notebook.read_text())["metadata"] == {"kernel": "julia"}


def test_a_notebook_is_not_broken_by_a_mistaken_edit(workspace, notebook):
    before, cells = notebook.read_text(), read_file(workspace, "a.ipynb").text
    with pytest.raises(ToolError, match="JSON"):
        write_file(workspace, "a.ipynb", cells)
    for old, complaint in (("cell 3\nexport", "one cell"), ("(sales)", "2 times"), ("", "empty"), ("zebra", "not in")):
        with pytest.raises(ToolError, match=complaint):
            edit_file(workspace, "a.ipynb", old, "x")
    assert notebook.read_text() == before


@pytest.mark.parametrize("text", ['{"cells": [{"cell_type"', '{"cells": [5]}', "[]"])
def test_a_broken_notebook_is_read_as_text(workspace, repo, text):
    (repo / "a.ipynb").write_text(text)
    assert numbered(read_file(workspace, "a.ipynb").text) == f"1→{text}"
