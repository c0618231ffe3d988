import os
import select
import subprocess
import sys
from contextlib import closing

import pytest

from agent.cancel import Cancelled, CancelToken
from agent.tool import ToolError
from agent.tools.shell import job
from agent.workspace.permissions import Choice, Mode
from tests.workspaces import User, new_workspace, run


@pytest.fixture
def workspace(db, repo):
    workspace = new_workspace(db, repo)
    with closing(workspace.jobs):
        yield workspace


def test_a_job_gives_each_piece_of_output_once_and_then_its_status(workspace, repo):
    os.mkfifo(repo / "go")
    started = run(workspace, "echo one; read _ <go; echo two; exit 3", background=True)
    assert (started.summary, started.failed) == ("job 1: running", False)
    (repo / "go").write_text("\n")
    ended = job(workspace, 1, wait=30)
    assert (started.text + ended.text).replace("[job 1: running]", "") == "one\ntwo\n[job 1: exit 3]"
    assert ended.failed and job(workspace, 1).text == "[job 1: exit 3]"


def test_a_job_outlives_an_interrupt_and_ends_when_it_is_stopped(workspace):
    run(workspace, "trap '' TERM; sleep 90", background=True)
    workspace.begin_turn(token := CancelToken())
    token.cancel()
    with pytest.raises(Cancelled):
        job(workspace, 1, wait=90)
    assert job(workspace, 1).summary == "job 1: running"
    assert job(workspace, 1, stop=True).summary == "job 1: stopped"
    assert workspace.jobs.get(1).group.status == "killed by signal 9"


def test_what_a_command_leaves_running_becomes_a_job(workspace):
    assert run(workspace, "sleep 90 &").text.endswith("goes on as job 1]")
    assert job(workspace, 1).summary == "job 1: running"


def test_unread_output_is_bounded(workspace):
    run(workspace, "sleep 0.4; seq 400000", background=True)
    text = job(workspace, 1, wait=30).text
    assert len(text) < 10**6 and "bytes left out" in text and text.endswith("400000\n[job 1: exit 0]")


def test_an_unknown_number_is_answered_with_the_jobs(workspace):
    run(workspace, "true", background=True)
    with pytest.raises(ToolError, match=r"no job 0.* 1 \(.*\): true"):
        job(workspace, 0)


def test_a_job_ends_when_mem_is_killed(repo):
    os.mkfifo(repo / "lifeline")
    descriptor = os.open(repo / "lifeline", os.O_RDONLY | os.O_NONBLOCK)
    code = (
        "import os, sys; from agent.workspace.jobs import Jobs, ProcessGroup\n"
        "group = ProcessGroup('exec 9>lifeline; echo up; sleep 90', sys.argv[1], None)\n"
        "next(data for data in group.rest() if data); Jobs().adopt('', group, list); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code, repo], check=False).returncode == -9
    assert select.select([descriptor], [], [], 30)[0]
    os.close(descriptor)


def test_a_command_runs_in_its_folder_which_the_user_is_shown(db, repo):
    (repo / "my docs").mkdir()
    user = User(Choice.ONCE, Choice.ONCE)
    workspace = new_workspace(db, repo, Mode.ASK, user)
    assert run(workspace, "touch made", folder="my docs").changed == ("my docs/made",)
    assert user.questions[0].detail == "cd 'my docs' && touch made"
    with pytest.raises(ToolError, match="is not a folder"):
        run(workspace, "ls", folder="calc.py")
