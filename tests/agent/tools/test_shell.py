import os
import select
import subprocess
import sys

import pytest

from agent.tool import ToolError
from agent.tools.shell import shell
from agent.workspace.jobs import run_for_user
from agent.workspace.undo import undo
from tests.repos import git
from tests.workspaces import drain, new_workspace, run

HOLD = "exec 9>lifeline; "


@pytest.fixture
def workspace(db, repo):
    return new_workspace(db, repo)


@pytest.fixture
def all_ended(repo):
    """Waits until every process of a command that starts with HOLD is gone."""
    os.mkfifo(repo / "lifeline")
    descriptor = os.open(repo / "lifeline", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: bool(select.select([descriptor], [], [], 30)[0])
    os.close(descriptor)


def test_a_command_gives_its_output_and_status(workspace):
    events, output = drain(shell(workspace, "ls; echo oops >&2; printf end; exit 3"))
    assert "".join(event.text for event in events) == "calc.py\noops\nend"
    assert (output.text, output.summary, output.failed) == ("calc.py\noops\nend\n[exit 3]", "exit 3", True)
    assert run(workspace, "kill -9 $$").summary == "killed by signal 9"


def test_there_is_no_input_and_no_terminal(workspace):
    assert run(workspace, "cat; (: </dev/tty) 2>/dev/null || echo none").text == "none\n[exit 0]"


def test_an_interactive_rebase_does_not_wait_for_the_users_editor(workspace, repo):
    git(repo, "config", "sequence.editor", "touch opened; false")
    run(workspace, "git -c user.name=A -c user.email=a@example.com rebase -i --root")
    assert "rebase (finish)" in run(workspace, "git reflog").text and not (repo / "opened").exists()


def test_keys_are_withheld_and_the_shell_is_marked(workspace, monkeypatch):
    for name in ("MEM_KEY", "MEM_SYNC_KEY", "MEM_SYNC_URL", "MEM_TEAM_TOKEN", "MEM_TEAM_URL", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "hunter2")
    text = run(workspace, "env").text
    assert "hunter2" not in text and "MEM_AGENT_SHELL=1" in text and "PATH=" in text


def test_terminal_codes_and_progress_are_cleaned(workspace):
    command = r"printf '\033[31mred\033[0m\033]0;title\007\r\n10%%\r100%%\ncaf\351 \0\a'"
    assert run(workspace, command).text == "red\n100%\ncaf\ufffd \n[exit 0]"


def test_a_flood_keeps_its_head_and_tail(workspace):
    events, output = drain(shell(workspace, "seq 1000000"))
    assert output.text.startswith("1\n2\n") and output.text.endswith("\n1000000\n[exit 0]")
    assert "bytes left out" in output.text
    assert len(output.text) < 10**6 and sum(len(event.text) for event in events) < 10**6


@pytest.mark.parametrize("start", ["", "trap '' TERM; ", "exec >&- 2>&-; "])
def test_a_timeout_ends_the_whole_group(workspace, all_ended, start):
    output = run(workspace, f"{HOLD}{start}sleep 90 & sleep 90", timeout=0.5)
    assert output.failed and output.summary == "timed out after 0.5 s"
    assert all_ended()


def test_a_timeout_above_the_limit_is_reported_as_the_limit(workspace, monkeypatch):
    monkeypatch.setattr("agent.tools.shell.LONGEST_SECONDS", 0.2)
    assert run(workspace, "sleep 90", timeout=9999).summary == "timed out after 0.2 s"


@pytest.mark.parametrize("interrupt", [False, True])
def test_stopping_ends_the_group_and_what_it_changed_can_be_undone(workspace, all_ended, interrupt):
    running = shell(workspace, f"{HOLD}rm calc.py; sleep 90 & printf ready; wait")
    assert next(running).text == "ready"
    if interrupt:
        with pytest.raises(KeyboardInterrupt):
            running.throw(KeyboardInterrupt)
    running.close()
    assert all_ended()
    assert undo(workspace.undo_log).restored == ("calc.py",)


def test_a_background_child_lives_on_without_holding_up_the_call(workspace, repo):
    os.mkfifo(repo / "ask")
    os.mkfifo(repo / "answer")
    output = run(workspace, "(read _ <ask; seq 100000 && echo alive >answer) & echo started")
    assert output.text.startswith("started\n[exit 0; what it started in the background")
    assert run(workspace, "echo >ask; cat answer", timeout=30).text == "alive\n[exit 0]"


def test_a_background_child_that_floods_does_not_hold_up_the_call(repo):
    assert drain(run_for_user("yes & echo $! >pid", repo))[1].summary == "exit 0"
    os.kill(int((repo / "pid").read_text()), 9)


def test_nothing_outlives_a_killed_mem(repo, all_ended):
    code = (
        "import os, pathlib, sys; from agent.workspace.jobs import run_for_user\n"
        "list(run_for_user(sys.argv[1], pathlib.Path(sys.argv[2]))); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code, f"{HOLD}sleep 90 &", repo], check=False).returncode == -9
    assert all_ended()


@pytest.mark.parametrize(("command", "timeout"), [(" ", 1), ("a\0", 1), ("ls", 0), ("ls", float("nan"))])
def test_a_senseless_call_is_refused(workspace, command, timeout):
    with pytest.raises(ToolError):
        run(workspace, command, timeout=timeout)
