import json
import os
import re

import pytest

from agent.formats.numbering import numbered, without_numbers
from agent.tool import ToolError
from agent.tools.files import edit_file, read_file, write_file
from agent.tools.search import glob, grep
from agent.tools.shell import shell
from agent.workspace.permissions import Answer, Choice, Mode
from tests.repos import CALC
from tests.workspaces import JAPANESE, SAVED_TEXTS, User, new_workspace


@pytest.fixture
def workspace(db, repo):
    return new_workspace(db, repo)


def test_the_six_schemas_are_small():
    specs = [tool.spec for tool in (read_file, write_file, edit_file, grep, glob, shell)]
    assert len(json.dumps([vars(spec) for spec in specs])) < 3000


def plain(output):
    return without_numbers(numbered(output.text))


def test_a_file_is_kept_as_it_is_and_numbered_for_the_model(workspace, repo):
    output = read_file(workspace, str(repo / "calc.py"))
    assert CALC in output.text and (output.summary, output.read) == ("6 lines", ("calc.py",))
    page = read_file(workspace, "calc.py", 2, 1)
    assert numbered(page.text) == "2→    return a - b\n[Lines 2-2 of 6. Continue with offset=3.]"
    assert page.lines == range(2, 3)


def test_following_the_footers_gives_the_whole_file_within_the_limit(workspace, repo):
    lines = ["short"] * 300 + ["".join(map(str, range(2000)))] + ["tail"] * 300
    (repo / "long.txt").write_text("\n".join(lines))
    workspace.result_limit = 1000
    seen, position = [""] * len(lines), {"offset": 1}
    while position:
        page = numbered(read_file(workspace, "long.txt", **position).text)
        assert len(page) <= 1000
        for number, text in re.findall(r"(?m)^(\d+)→(.*)", page):
            seen[int(number) - 1] += text
        position = {name: int(value) for name, value in re.findall(r"(offset|column)=(\d+)", page)}
    assert seen == lines


@pytest.mark.parametrize(
    ("path", "complaint"),
    [
        ("missing", "does not exist"),
        (".git", "folder"),
        ("pipe", "not a regular file"),
        ("image", "binary"),
        ("huge", "too large"),
        ("loop", "loop of symlinks"),
        ("a\0b", "not a path"),
        ("\ud83d", "not a path"),
        ("", "not a path"),
    ],
)
def test_what_is_not_a_text_file_is_named_as_such(workspace, repo, path, complaint):
    os.mkfifo(repo / "pipe")
    (repo / "loop").symlink_to("loop")
    (repo / "image").write_bytes(b"\x89PNG\0\0\0\1")
    with (repo / "huge").open("wb") as file:
        file.truncate(10**9)
    with pytest.raises(ToolError, match=complaint):
        read_file(workspace, path)
    with pytest.raises(ToolError, match=complaint):
        edit_file(workspace, path, "a", "b")


def test_an_edit_keeps_the_mode_and_reports_its_diff(workspace, repo):
    (repo / "calc.py").chmod(0o750)
    output = edit_file(workspace, "calc.py", "a - b", "a + b")
    assert (repo / "calc.py").read_text() == CALC.replace("a - b", "a + b")
    assert (repo / "calc.py").stat().st_mode & 0o777 == 0o750
    assert (output.summary, output.changed) == ("+1 -1", ("calc.py",))
    assert "-    return a - b\n+    return a + b\n" in output.diff


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("return", "yield", "2 times in calc.py, first at lines 2 and 6"),
        ("", "x", "empty"),
        ("a - b", "a - b", "the same"),
        ("\treturn a*2", "x", r"at line 6, is:\n    return a \* 2"),
        ("a - b", "\ud83d", "surrogate"),
    ],
)
def test_a_bad_edit_says_how_to_do_better(workspace, repo, old, new, complaint):
    with pytest.raises(ToolError, match=complaint):
        edit_file(workspace, "calc.py", old, new)
    assert (repo / "calc.py").read_text() == CALC


def test_all_replaces_every_occurrence(workspace, repo):
    edit_file(workspace, "calc.py", "return", "yield", all=True)
    assert (repo / "calc.py").read_text() == CALC.replace("return", "yield")


def test_a_character_that_the_encoding_cannot_hold_is_refused(workspace, repo):
    (repo / "old.txt").write_bytes(b"caf\xe9\n")
    with pytest.raises(ToolError, match="can't hold '→'"):
        edit_file(workspace, "old.txt", "caf", "→")
    assert (repo / "old.txt").read_bytes() == b"caf\xe9\n"


@pytest.mark.parametrize(("encoding", "line"), SAVED_TEXTS)
def test_a_file_is_read_searched_and_edited_in_its_own_encoding(workspace, repo, encoding, line):
    (repo / "a.c").write_bytes(f"{line}int limit;\n".replace("\n", "\r\n").encode(encoding))
    text = plain(read_file(workspace, "a.c"))
    assert text.endswith(f"{line}int limit;") and ("Not UTF-8" in text) == (encoding != "utf-8-sig")
    assert grep(workspace, line[3:8]).text == f"a.c:1:{line.strip()}"
    edit_file(workspace, "a.c", "limit;\n", f"limit; {line}")
    assert (repo / "a.c").read_bytes() == f"{line}int limit; {line}".replace("\n", "\r\n").encode(encoding)


@pytest.mark.parametrize("encoding", ["euc_jp", "big5", "gbk"])
@pytest.mark.parametrize("comments", ["# 在庫\n", "# 在庫確認\n# 初期化\n# 一覧\n# 設定情報\n"])
def test_a_file_whose_encoding_is_a_weak_guess_takes_only_ascii(workspace, repo, encoding, comments):
    saved = comments.encode(encoding, "ignore")
    (repo / "a.py").write_bytes(saved + b"x = 1\n")
    note, text = f"{plain(read_file(workspace, 'a.py'))}\n".split("\n", 1)
    assert "weak guess" in note
    with pytest.raises(ToolError, match=r"weak guess.*iconv"):
        edit_file(workspace, "a.py", "x = 1", "x = 2 # 注文")
    with pytest.raises(ToolError, match="weak guess"):
        write_file(workspace, "a.py", f"{text}# 注文\n")
    write_file(workspace, "a.py", text.replace("x = 1", "x = 2"))
    assert (repo / "a.py").read_bytes() == saved + b"x = 2\n"


def test_a_western_file_takes_a_new_accent(workspace, repo):
    (repo / "a.py").write_bytes("# café\n".encode("cp1252"))
    edit_file(workspace, "a.py", "café", "café crème")
    assert (repo / "a.py").read_bytes() == "# café crème\n".encode("cp1252")


@pytest.mark.parametrize(("encoding", "words"), [("cp1251", "Проверить остаток"), ("cp1250", "Sprawdź ilość")])
def test_a_file_in_another_code_page_never_ends_up_in_two(workspace, repo, encoding, words):
    (repo / "a.c").write_bytes(f"// {words}\nint limit;\n".encode(encoding))
    assert "Not UTF-8" in read_file(workspace, "a.c").text
    with pytest.raises(ToolError, match="can't hold"):
        edit_file(workspace, "a.c", "limit;", f"limit; // {words}")
    edit_file(workspace, "a.c", "limit", "most")
    assert (repo / "a.c").read_bytes() == f"// {words}\nint most;\n".encode(encoding)


def test_a_file_that_would_not_be_saved_back_exactly_is_read_but_not_written(workspace, repo):
    # Shift-JIS on Windows has two codes for this sign, and Python writes the other one.
    data = JAPANESE.encode("cp932") * 3 + b"// \x87\x90\nint limit;\n"
    (repo / "a.c").write_bytes(data)
    assert "can't be edited" in read_file(workspace, "a.c").text
    with pytest.raises(ToolError, match="cp932"):
        edit_file(workspace, "a.c", "limit", "most")
    with pytest.raises(ToolError, match="cp932"):
        write_file(workspace, "a.c", "int most;")
    assert (repo / "a.c").read_bytes() == data


def test_rewriting_a_file_keeps_how_it_was_saved(workspace, repo):
    (repo / "win.txt").write_bytes("a\r\nb\r\n".encode("utf-16"))
    read_file(workspace, "win.txt")
    write_file(workspace, "win.txt", "a\nnew\nb\n")
    assert (repo / "win.txt").read_bytes() == "a\r\nnew\r\nb\r\n".encode("utf-16")


def test_an_unread_file_is_not_replaced_even_after_an_edit(workspace):
    edit_file(workspace, "calc.py", "a - b", "a + b")
    with pytest.raises(ToolError, match="not read"):
        write_file(workspace, "calc.py", "")


def test_the_models_own_writes_need_no_new_read(workspace, repo):
    write_file(workspace, "new/deep/file.txt", "one")
    edit_file(workspace, "new/deep/file.txt", "one", "two")
    write_file(workspace, "new/deep/file.txt", "three")
    assert (repo / "new/deep/file.txt").read_text() == "three"


def test_a_file_changed_since_it_was_read_is_left_alone_after_a_resume_too(workspace, db, repo):
    read_file(workspace, "calc.py")
    (repo / "calc.py").write_text(CALC + "# mine\n")
    resumed = new_workspace(db, repo)
    with pytest.raises(ToolError, match="changed since"):
        write_file(resumed, "calc.py", "")
    with pytest.raises(ToolError, match="changed since"):
        edit_file(resumed, "./calc.py", "a - b", "a + b")


@pytest.mark.parametrize("name", ["calc.py", "new.py"])
def test_a_file_that_changes_while_the_user_is_asked_is_left_alone(db, repo, name):
    def ask(question):
        (repo / name).write_text("mine")
        return Answer(Choice.ONCE)

    workspace = new_workspace(db, repo, Mode.ASK, ask)
    read_file(workspace, "calc.py")
    with pytest.raises(ToolError, match="changed while"):
        write_file(workspace, name, "theirs")
    assert (repo / name).read_text() == "mine"


def test_a_read_only_file_is_not_replaced(workspace, repo):
    (repo / "calc.py").chmod(0o444)
    with pytest.raises(ToolError, match="read-only"):
        edit_file(workspace, "calc.py", "a - b", "a + b")


def test_an_edit_goes_through_a_symlink_but_not_through_a_hard_link(workspace, repo, tmp_path):
    (repo / "link").symlink_to("calc.py")
    (tmp_path / "cached").hardlink_to(repo / "calc.py")
    assert "hard links" in edit_file(workspace, "link", "a - b", "a + b").text
    assert (repo / "link").is_symlink() and "a + b" in (repo / "calc.py").read_text()
    assert (tmp_path / "cached").read_text() == CALC


@pytest.mark.parametrize("path", ["../outside.txt", "link", "up/outside.txt"])
def test_outside_the_repository_nothing_is_shown_or_changed_unasked(db, repo, tmp_path, path):
    (tmp_path / "outside.txt").write_text("private words")
    (repo / "link").symlink_to(tmp_path / "outside.txt")
    (repo / "up").symlink_to(tmp_path)
    workspace = new_workspace(db, repo, Mode.EDITS)
    for attempt in (
        lambda: read_file(workspace, path),
        lambda: grep(workspace, "private", path),
        lambda: edit_file(workspace, path, "private wordz", "x"),
        lambda: write_file(workspace, "up/new.txt", "x"),
        lambda: glob(workspace, "up/*"),
    ):
        with pytest.raises(ToolError, match="nobody can be asked"):
            attempt()


def test_a_loop_of_symlinks_is_no_way_out(db, repo, tmp_path):
    (tmp_path / "outside.txt").write_text("private words")
    (repo / "up").symlink_to(tmp_path)
    (repo / "loop").symlink_to("loop")
    with pytest.raises(ToolError):
        read_file(new_workspace(db, repo, Mode.ASK), "loop/../up/outside.txt")


def test_a_write_inside_git_is_asked_about_even_when_edits_are_accepted(db, repo):
    user = User(Choice.NO)
    with pytest.raises(ToolError, match="refused"):
        write_file(new_workspace(db, repo, Mode.EDITS, user), ".git/hooks/pre-commit", "x")
    assert (user.questions[0].title, user.questions[0].always) == ("Create .git/hooks/pre-commit (inside .git)", None)


def test_mems_own_folder_is_out_of_reach_even_inside_the_repository(db, repo):
    (repo / "home").mkdir()
    (repo / "home/core.md").write_text("walrus")
    (repo / "link").symlink_to("home/core.md")
    workspace = new_workspace(db, repo, home=repo / "home")
    for path in ("home/core.md", "link", "home/new", "missing/../home/core.md"):
        with pytest.raises(ToolError, match="own folder"):
            read_file(workspace, path)
        with pytest.raises(ToolError, match="own folder"):
            write_file(workspace, path, "planted")
    assert grep(workspace, "walrus").text == grep(workspace, "walrus", "..").text == "No matches."
    assert glob(workspace, "*.md").text == "No files."
