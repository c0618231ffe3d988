import os
import shutil

import pytest

from agent.formats.numbering import numbered
from agent.tool import ToolError
from agent.tools import search
from agent.tools.search import glob, grep
from tests.repos import commit, git, new_repo
from tests.workspaces import new_workspace


@pytest.fixture
def workspace(db, repo):
    return new_workspace(db, repo)


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_grep_gives_path_line_and_text(workspace):
    output = grep(workspace, r"(?i)^DEF \w+")
    assert (output.text, output.summary) == ("calc.py:1:def add(a, b):\ncalc.py:5:def double(a):", "2 matches")
    assert numbered(grep(workspace, "^$", "calc.py").text) == "calc.py:3:\ncalc.py:4:"


@pytest.mark.parametrize("kind", ["repository", "no commit", "plain folder", "broken .git"])
def test_ignored_files_are_left_out_unless_asked_for(workspace, repo, kind):
    if kind != "repository":
        shutil.rmtree(repo / ".git")
    if kind == "no commit":
        git(repo, "init")
    if kind == "broken .git":
        (repo / ".git").write_text("gitdir: /nowhere")
    fill(repo, {".gitignore": "build/\n*.log\n", "src/.gitignore": "!kept.log\n"})
    fill(repo, dict.fromkeys(["build/out.txt", "a.log", "src/b.log", "src/kept.log"], "walrus"))
    assert grep(workspace, "walrus").text == grep(workspace, "walrus", "src").text == "src/kept.log:1:walrus"
    assert glob(workspace, "*.{log,txt}").text == "src/kept.log"
    assert grep(workspace, "walrus", "build").text == "build/out.txt:1:walrus"


def test_nested_repositories_are_searched(workspace, repo):
    new_repo(repo / "vendor/staged")
    commit(repo, "Add a submodule")
    new_repo(repo / "vendor/loose")
    assert glob(workspace, "vendor/**").text == "vendor/loose/calc.py\nvendor/staged/calc.py"


def test_odd_files_neither_stop_grep_nor_escape_it(workspace, repo, tmp_path):
    fill(tmp_path, {"outside/secret": "walrus outside"})
    fill(repo, {"swapped/secret": "", "pipe": "", "gone": ""})
    commit(repo, "Add files")
    shutil.rmtree(repo / "swapped")
    (repo / "swapped").symlink_to(tmp_path / "outside")
    (repo / "link").symlink_to(tmp_path / "outside/secret")
    (repo / "gone").unlink()
    (repo / "pipe").unlink()
    os.mkfifo(repo / "pipe")
    (repo / "binary").write_bytes(b"walrus\0\0\0")
    (repo / "wide").write_bytes("x\r\nwalrus\r\n".encode("utf-16"))
    assert grep(workspace, "walrus$").text == "wide:2:walrus"
    assert glob(workspace, "{gone,secret}").text == "No files."


def test_a_long_line_is_cut_around_its_match(workspace, repo):
    fill(repo, {"min.js": "x" * 9000 + "walrus" + "y" * 9000})
    text = grep(workspace, "walrus").text
    assert "xwalrusy" in text and len(text) < 300


def test_too_many_matches_are_cut_with_a_note(workspace, repo):
    fill(repo, {"many": "walrus\n" * 1000})
    workspace.result_limit = 1000
    for options in ({}, {"context": 3}):
        text = numbered(grep(workspace, "walrus", **options).text)
        assert len(text) <= 1000 and "There are more" in text


def test_a_pathological_pattern_is_stopped(workspace, repo, monkeypatch):
    monkeypatch.setattr(search, "SEARCH_SECONDS", 0.2)
    fill(repo, {"as": "a" * 200 + "!"})
    assert "Stopped unfinished" in grep(workspace, "(a|aa)+$").text


@pytest.mark.parametrize("pattern", ["(", "", "((a{999}){999}){999}", "(" * 5000, "(?V0)(?V1)a", "a{99999999999}"])
def test_a_bad_pattern_is_explained(workspace, pattern):
    with pytest.raises(ToolError, match="pattern"):
        grep(workspace, pattern)


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.py", "calc.py src/a.py src/deep/b.py"),
        ("./*.py", "calc.py"),
        ("src/*.py", "src/a.py"),
        ("src/**/*.py", "src/a.py src/deep/b.py"),
        ("**/deep/?.py", "src/deep/b.py"),
        ("src/deep/", "src/deep/b.py"),
        ("[!a].py", "src/deep/b.py"),
        ("{src,pages}/*.{py,tsx}", "pages/[id].tsx src/a.py"),
        ("pages/[id].tsx", "pages/[id].tsx"),
        ("nowhere/*", "No files."),
        ("{[", "No files."),
    ],
)
def test_glob_patterns(workspace, repo, pattern, found):
    fill(repo, dict.fromkeys(["src/a.py", "src/deep/b.py", "pages/[id].tsx"], ""))
    assert glob(workspace, pattern).text.split() == found.split()


def test_files_outside_the_repository_are_named_in_full(workspace, tmp_path):
    fill(tmp_path, {"notes/a.md": "walrus"})
    assert grep(workspace, "walrus", "../notes").text == f"{tmp_path}/notes/a.md:1:walrus"
    assert glob(workspace, "../notes/*.md").text == f"{tmp_path}/notes/a.md"


def test_context_joins_matches_that_are_near_each_other(workspace, repo):
    fill(repo, {"a.txt": "walrus\nb\nc\nwalrus\nwalrus\nf\ng\nh\ni\nwalrus\n", "b.txt": "x\nwalrus"})
    output = grep(workspace, "walrus", context=1)
    assert numbered(output.text).split("\n") == [
        *("a.txt:1,4,5", "1→walrus", "2→b", "3→c", "4→walrus", "5→walrus", "6→f"),
        *("a.txt:10", "9→i", "10→walrus"),
        *("b.txt:2", "1→x", "2→walrus"),
    ]
    assert output.summary == "5 matches"


@pytest.mark.parametrize("options", [{}, {"context": 2}])
def test_no_number_is_stored_between_neighbouring_lines(workspace, repo, options):
    fill(repo, {"a.txt": "my knee\nsurgery went well\n"})
    assert "knee\nsurgery" in grep(workspace, "knee|surgery", **options).text


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ({}, "a.py src/b.py src/c.ts"),
        ({"ignore_case": True}, "a.py src/b.py src/c.ts src/deep/d.py"),
        ({"glob": "*.py"}, "a.py src/b.py"),
        ({"glob": "*.{ts,tsx}"}, "src/c.ts"),
        ({"glob": "!src/**"}, "a.py"),
        ({"glob": "!src/"}, "a.py"),
        ({"glob": "src/*.py", "path": "src"}, "src/b.py"),
        ({"glob": "deep/*", "path": "src", "ignore_case": True}, "src/deep/d.py"),
        ({"glob": "*.py", "path": "src/b.py"}, "src/b.py"),
    ],
)
def test_filters_choose_the_files(workspace, repo, options, found):
    fill(repo, dict.fromkeys(["a.py", "src/b.py", "src/c.ts"], "walrus\nwalrus") | {"src/deep/d.py": "WALRUS"})
    assert grep(workspace, "walrus", files_only=True, **options).text.split() == found.split()


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        (r"^\s*def foo", [4]),
        (r"\s+$", [5]),
        (r"a[^x]*foo", [6]),
        (r"^\s*def [^\n]*", [4]),
        (r"^\s*def|\\n", [4]),
        (r"foo\(\):\n\s+pass", [4]),
        ("a = 1\n\n", [1]),
    ],
)
def test_a_match_stays_within_its_line_unless_the_pattern_has_a_line_break(workspace, repo, pattern, lines):
    fill(repo, {"a.py": "a = 1\n\n\ndef foo():\n    pass \na, foo\n"})
    assert [int(line.split(":")[1]) for line in grep(workspace, pattern, "a.py").text.split("\n")] == lines


def test_a_file_is_not_listed_for_a_match_across_lines(workspace):
    assert grep(workspace, r"\s+$", files_only=True).text == "No files."
