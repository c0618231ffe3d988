import pytest

from cli.repl.slash import words_of
from memory import InputError


@pytest.mark.parametrize(
    ("name", "argument", "words"),
    [
        ("forget", "apt install -y", ["--", "apt install -y"]),
        ("remember", "Never run git config --global, it's bad", ["--", "Never run git config --global, it's bad"]),
        ("remember", '--core --section "My rules" Use  tabs', ["--core", "--section", "My rules", "--", "Use  tabs"]),
        ("remember", "--core 'Tis \\d+ in ~", ["--core", "--", "'Tis \\d+ in ~"]),
        ("remember", "-- --global is bad", ["--", "--global is bad"]),
        ("recall", '-k 3 "the port"', ["-k", "3", "--", "the port"]),
        ("forget", "'knee surgery'", ["--", "knee surgery"]),
        ("forget", "--all", ["--all"]),
        ("core", "log --global", ["log", "--global"]),
    ],
)
def test_a_slash_command_takes_no_option_from_inside_a_sentence(name, argument, words):
    assert words_of(name, argument) == words


@pytest.mark.parametrize(
    ("name", "argument", "words"),
    [
        ("remember", "--never-run 'git push*' Don't push", ["--never-run", "git push*", "--", "Don't push"]),
        ("remember", '--section="Build steps" Use make', ["--section=Build steps", "--", "Use make"]),
        ("remember", "--section '' Use make", ["--section", "", "--", "Use make"]),
        ("remember", "--section #1", ["--section", "#1"]),
        ("import", "~/notes.md '~/a' ~/'b c'", ["/home/sam/notes.md", "~/a", "/home/sam/b c"]),
        ("import", "'my notes.md' my\\ notes.md -y ", ["my notes.md", "my notes.md", "-y"]),
    ],
)
def test_options_and_paths_are_read_as_a_shell_reads_them(name, argument, words, monkeypatch):
    monkeypatch.setenv("HOME", "/home/sam")
    assert words_of(name, argument) == words


@pytest.mark.parametrize(("name", "argument"), [("import", "sam's.md"), ("remember", "--section 'Build Use make")])
def test_an_open_quote_is_refused(name, argument):
    with pytest.raises(InputError, match="quote"):
        words_of(name, argument)
