"""What a person sees, and can do, while a turn works."""

import time
from functools import partial

import pytest

from cli.repl import questions
from cli.repl import repl as repl_module
from tests.cli.repl.screen import CLEAR, ESCAPE, SHIFT_TAB, UP, pasted, run_repl_with
from tests.repos import CALC
from tests.scripted import call, fail, say, stalled

HOLD = call("shell", command="echo started; until [ -e go ]; do sleep 0.05; done")
EDIT = call("edit_file", path="calc.py", old="a - b", new="a + b")
READ = call("read_file", path="calc.py")


@pytest.fixture
def session(mem, monkeypatch):
    mem.set(MEM_EMBEDDER="none")
    monkeypatch.chdir(mem.repo)
    monkeypatch.setattr(questions, "PAUSE_SECONDS", 0.3)
    return partial(run_repl_with, monkeypatch=monkeypatch)


def test_a_message_reaches_the_next_step_a_command_waits_and_a_draft_stays(session, endpoint, repo, monkeypatch):
    monkeypatch.setattr(repl_module, "LONG_TURN_SECONDS", 0)
    endpoint.script.extend([HOLD, say("Wombats.")])

    def act(user):
        user.type("go\r", "  started", "Esc interrupts")
        user.type("!echo $((40 + 2))\rwrong\r", "queued for after this turn: !echo", "queued: wrong")
        user.type(UP, "› wrong\n  !echo")
        user.type("\x15\x7f\x15also the docs\r!echo $((40 + 2))\rhalf typ", "queued: also the docs", "› half typ")
        assert b"\a" not in user.received
        (repo / "go").touch()
        user.see("› also the docs\n\nWombats.\n\n› !echo $((40 + 2))\n42")
        user.see_input("half typ")
        assert b"\a" in user.received
        assert user.screen.count("also the docs") == 1

    session(act, allow="all")
    assert "also the docs" in endpoint.requests[1].text
    assert "wrong" not in endpoint.requests[1].text.rpartition("started")[2]


@pytest.mark.parametrize("key", [ESCAPE, CLEAR])
def test_an_interrupt_puts_what_was_queued_back_around_the_draft(session, endpoint, key):
    endpoint.script.append(stalled(say("Pondering.\n\nMore")))

    def act(user):
        user.type("go\r", "Pondering.")
        user.type("!touch ran\rfirst\rdra", "queued: first")
        user.type(key, "Interrupted.")
        user.type("ft")
        user.see_input("first\n  draft\n  !touch ran")
        user.type(CLEAR)

    session(act)
    assert len(endpoint.requests) == 1


def test_an_error_puts_a_queued_command_back_and_does_not_run_it(session, endpoint, repo):
    endpoint.script.extend([HOLD, fail(401)])

    def act(user):
        user.type("go\r", "  started")
        user.type("!touch ran\r", "queued")
        (repo / "go").touch()
        user.see("Error:")
        user.see_input("!touch ran")

    session(act, allow="all")
    assert not (repo / "ran").exists()


def test_typing_and_pasting_never_answer_a_question_and_survive_it(session, endpoint, repo):
    endpoint.script.extend([call("shell", command="touch ran"), say("Wombats.")])

    def act(user):
        user.type("go\ry\rm", "Allow?")
        assert b"\a" in user.received
        user.type("any\r", "queued: many")
        user.type(pasted("y") + "\r", "queued: y")
        user.type("a day", "› a day")
        time.sleep(0.5)
        assert "Allow?" in user.screen
        user.type("n", "instead?")
        user.type("leave it\r", "Wombats.")
        user.see_input("a day")

    session(act)
    assert not (repo / "ran").exists()
    assert "leave it" in endpoint.requests[1].result


def test_shift_tab_changes_the_mode_in_mid_turn_and_escape_ends_a_question(session, endpoint, repo):
    endpoint.script.extend([READ, call("shell", command="true"), EDIT, call("shell", command="touch ran")])

    def act(user):
        user.type("go\r", "Allow?", "asking")
        user.type(SHIFT_TAB, "accepting edits")
        user.type("y\r", "2 +    return a + b", "touch ran", "Allow?")
        user.type(f"half{ESCAPE}", "Interrupted.")
        user.see_input("half")
        user.type(SHIFT_TAB, "planning")

    session(act)
    assert not (repo / "ran").exists()


def test_pickers_remove_a_rule_rewind_with_the_files_and_resume(session, mem, endpoint, repo):
    mem.turn("We settled on Postgres.", say("Noted."))
    endpoint.script.extend([READ, EDIT, call("shell", command="git status"), say("Wombats.")])

    def act(user):
        user.type("fix add\r", "Allow?")
        user.type("a", "Wombats.")
        user.type("/permissions\r", "Always allowed", "git status", "remove")
        user.type("r", "There are no rules")
        user.type("/rewind\r", "files too")
        user.type("f", "restored calc.py")
        user.see_input("fix add")
        user.type(f"{CLEAR}/resume postgres\r", "enter continue")
        user.type("\r", "Continuing", "Noted.")

    session(act, allow="edits")
    assert (repo / "calc.py").read_text() == CALC
    assert "nobody can be asked" in mem.turn("again", call("shell", command="git status"), say(), flags=())[1].result


def test_a_paste_is_a_message_and_the_input_wraps_between_words(session, endpoint, repo):
    endpoint.script.append(say("Wombats."))

    def act(user):
        user.type(pasted("!touch ran " + "wombat " * 8), "›  !touch ran" + " wombat" * 6 + "\n  wombat wombat")
        user.type("\r", "Wombats.")

    session(act)
    assert not (repo / "ran").exists()
