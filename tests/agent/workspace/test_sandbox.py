import os
import shutil
import socket
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from agent.launch import Assistant, Launch
from agent.tool import ToolError
from agent.tools import files
from agent.tools.shell import as_offered, job, shell
from agent.workspace.jobs import Jobs
from agent.workspace.permissions import Choice, Mode
from agent.workspace.sandbox.policy import Policy, UnavailableError, common_git_dir
from agent.workspace.sandbox.sandbox import Sandbox
from agent.workspace.sandbox.seatbelt import profile
from agent.workspace.undo import undo
from memory import Memory
from tests.conversations import ScriptedModel, call
from tests.programs import missing
from tests.repos import git, new_repo
from tests.workspaces import User, new_workspace, run, use

COMMIT = "git add -A && git -c user.name=A -c user.email=a@example.com commit -qm Work"
PYTHON = f"{sys.executable} -S -c"


@pytest.fixture
def sandboxed(db, monkeypatch):
    monkeypatch.setenv("PYTHON_ROOT", sys.prefix)  # It may be in /tmp.
    with ExitStack() as stack:

        def sandboxed(root, mode=Mode.ASK, ask=None):
            workspace = new_workspace(db, root, mode, ask)
            try:
                sandbox = stack.enter_context(closing(Sandbox(root, workspace.home)))
            except UnavailableError as error:
                missing(str(error))
            workspace.jobs, workspace.sandbox = stack.enter_context(closing(Jobs())), sandbox
            workspace.permissions.is_sandboxed = True
            return workspace

        yield sandboxed


def written(workspace, *paths):
    """Those that a command could write to."""
    attempts = (f"(mkdir -p $(dirname {path}) && echo >>{path} && echo {path}) 2>/dev/null" for path in paths)
    return run(workspace, "; ".join(attempts)).text.split("\n")[:-1]


def listing(folder):
    return sorted(path for path in folder.rglob("*") if "objects" not in path.parts)


def test_ordinary_work_needs_no_asking_and_can_be_undone(sandboxed, repo):
    workspace = sandboxed(repo)
    output = run(workspace, f"echo new >made && {COMMIT} && git show --format= --name-only")
    assert (output.text, output.changed) == ("made\n[exit 0]", ("made",))
    assert undo(workspace.undo_log).removed == ("made",)


def test_git_can_clean_and_stash_around_the_placeholders(sandboxed, repo):
    command = "touch a && git clean -fdq && touch b && git -c user.name=A -c user.email=a@b stash -uq && git status -s"
    assert run(sandboxed(repo), command).text == "[exit 0]"


def test_only_the_work_tree_is_written_and_nothing_is_left_behind(sandboxed, repo, tmp_path):
    shutil.rmtree(repo / ".git/hooks")
    before = listing(tmp_path)
    outside = (tmp_path / "out", "~/out", ".git/hooks/pre-commit", ".git/config", ".git/commondir")
    settings = (".mcp.json", ".claude/settings.json", ".codex/config.toml", ".git/config.worktree")
    workspace = sandboxed(repo)
    assert written(workspace, *outside, *settings, "calc.py") == ["calc.py"]
    assert run(workspace, "mv .git moved || rmdir .claude || mount -o remount,rw /").failed
    assert listing(tmp_path) == before


def test_whatever_git_would_run_or_obey_is_protected(sandboxed, repo, tmp_path):
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", new_repo(tmp_path / "lib"), "vendor/lib")
    new_repo(repo / "nested")
    git(repo, "config", "core.hooksPath", "tools/hooks")
    git(repo, "config", "include.path", "../shared.gitconfig")
    (repo / "check.sh").touch()
    (repo / ".git/hooks/pre-push").symlink_to("../../check.sh")
    module = ".git/modules/vendor/lib"
    paths = ("tools/hooks/x", "shared.gitconfig", "check.sh", "vendor/lib/.git", "nested/.git/config")
    workspace = sandboxed(repo)
    assert written(workspace, *paths, f"{module}/config", f"{module}/hooks/x", "vendor/lib/x") == ["vendor/lib/x"]
    assert not run(workspace, COMMIT, folder="vendor/lib").failed
    run(workspace, f"rm .git/HEAD {module}/HEAD")
    assert written(workspace, "tools/hooks/x", f"{module}/config") == []


def test_a_linked_work_tree_can_commit(sandboxed, repo, tmp_path):
    git(repo, "worktree", "add", tmp_path / "linked")
    workspace = sandboxed(tmp_path / "linked")
    common = [repo / ".git" / name for name in ("config", "hooks/x", "worktrees/linked/commondir")]
    assert written(workspace, ".git", repo / "calc.py", *common, "made") == ["made"]
    assert not run(workspace, COMMIT).failed


def test_a_git_file_can_not_make_any_folder_writable(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/.git").write_text(f"gitdir: {tmp_path}")
    assert common_git_dir(tmp_path / "shop") is None


def test_a_protected_symlink_stays(sandboxed, repo):
    (repo / "agents").mkdir()
    (repo / ".claude").symlink_to("agents")
    run(sandboxed(repo), "touch agents/x; rm .claude; mkdir .claude; touch .claude/settings.json")
    assert (repo / ".claude").resolve() == repo / "agents" and not any((repo / "agents").iterdir())


def test_protection_lasts_while_a_job_does(sandboxed, repo):
    workspace = sandboxed(repo)
    run(workspace, "until [ -e go ]; do sleep 0.05; done; touch .mcp.json/x || rmdir .mcp.json", background=True)
    run(workspace, "true")
    (repo / "go").touch()
    assert job(workspace, 1, wait=30).failed and not (repo / ".mcp.json").exists()


def test_memory_can_not_be_read(sandboxed, repo, db):
    assert (db.folder / "memory.db").exists()
    assert "memory.db" not in run(sandboxed(repo), f"ls {db.folder} /proc/*/root{db.folder}").text


def test_the_temporary_folder_and_caches_work_and_go_with_the_session(sandboxed, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    (tmp_path / "user/.cache").mkdir(parents=True)
    workspace = sandboxed(repo)
    assert not run(workspace, "echo kept >$TMPDIR/note && mkdir -p ${XDG_CACHE_HOME:-~/.cache}/tool").failed
    assert run(workspace, "cat $TMPDIR/note").text == "kept\n[exit 0]"
    workspace.sandbox.close()
    assert not workspace.sandbox.policy.temporary.exists() and not any((tmp_path / "user/.cache").iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="On macOS, /tmp is read-only.")
def test_file_tools_and_commands_see_one_private_tmp(sandboxed, repo):
    workspace, name = sandboxed(repo), f"/tmp/{os.urandom(8).hex()}"
    use(files.write_file.bound(workspace), workspace.permissions, {"path": name, "content": "one\n"})
    run(workspace, f"echo two >>{name}")
    text = use(files.read_file.bound(workspace), workspace.permissions, {"path": name}).text
    assert "one" in text and "two" in text and not Path(name).exists()


@pytest.mark.parametrize("kind", ["port", "socket", "moved socket"])
def test_nothing_that_listens_outside_is_reached_and_the_model_hears_why(sandboxed, repo, tmp_path, kind):
    with socket.socket(socket.AF_INET if kind == "port" else socket.AF_UNIX) as server:
        server.bind(("127.0.0.1", 0) if kind == "port" else str(tmp_path / "s"))
        server.listen()
        address = str((tmp_path / "s").rename(tmp_path / "m")) if kind == "moved socket" else server.getsockname()
        code = f"import socket; socket.socket({int(server.family)}).connect({address!r})"
        output = run(sandboxed(repo), f'{PYTHON} "{code}"')
    assert output.failed and "unsandboxed=true" in output.text


@pytest.mark.skipif(not shutil.which("nsenter"), reason="Without nsenter, each command has its own loopback.")
def test_a_command_reaches_the_server_that_another_left_running(sandboxed, repo):
    workspace = sandboxed(repo)
    serve = "import socket; s = socket.create_server(('127.0.0.1', 8123)); open('up', 'w'); s.accept()"
    assert "job 1" in run(workspace, f'{PYTHON} "{serve}" & until [ -e up ]; do sleep 0.05; done').text
    visit = "import socket; socket.socket().connect(('127.0.0.1', 8123))"
    assert run(workspace, f'{PYTHON} "{visit}"', timeout=30).text == "[exit 0]"


def test_a_timeout_ends_even_what_left_the_process_group(sandboxed, repo):
    os.mkfifo(repo / "lifeline")
    with os.fdopen(os.open(repo / "lifeline", os.O_RDONLY | os.O_NONBLOCK), "rb") as lifeline:
        run(sandboxed(repo), "exec 9>lifeline; setsid sleep 900 & sleep 900", timeout=0.5)
        os.set_blocking(lifeline.fileno(), True)
        assert lifeline.read() == b""


@pytest.mark.parametrize("mode", [Mode.ASK, Mode.ALL])
def test_going_beyond_the_sandbox_always_asks(sandboxed, repo, tmp_path, mode):
    user = User(Choice.ONCE, Choice.NO)
    workspace = sandboxed(repo, mode, user)
    write = files.write_file.bound(workspace)
    use(write, workspace.permissions, {"path": "plain.txt", "content": "x"})
    run(workspace, f"touch {tmp_path}/out", unsandboxed=True)
    with pytest.raises(ToolError, match="refused"):
        use(write, workspace.permissions, {"path": ".Claude/settings.json", "content": "{}"})
    assert "outside the sandbox" in user.questions[0].title and (tmp_path / "out").exists()


def test_the_way_out_is_offered_only_with_a_sandbox(sandboxed, db, repo):
    assert "unsandboxed" in as_offered(shell, sandboxed(repo)).spec.parameters["properties"]
    assert "sandbox" not in str(as_offered(shell, new_workspace(db, repo)).spec)


@pytest.mark.parametrize("allow", ["ask", "all"])
def test_with_no_sandbox_to_be_had_the_user_is_told_and_asked(repo, tmp_path, monkeypatch, allow):
    monkeypatch.setenv("HOME", str(repo))
    model, warnings, user = ScriptedModel(), [], User(Choice.NO)
    launch = Launch(allow, sandbox=True)
    with (
        Memory.open(repo, home=tmp_path / "home", embedder="none") as memory,
        closing(Assistant(memory, launch, repo, lambda: (model, None), warnings.append, user)) as assistant,
    ):
        model.play(assistant.turn("go"), [call("shell", command="touch made"), "Done."])
    assert "no sandbox" in warnings[0] and "home folder" in warnings[0]
    assert user.questions[0].detail == "touch made" and not (repo / "made").exists()


def test_after_yes_is_withdrawn_a_refusal_does_not_advise_it_alone(db, repo):
    workspace = new_workspace(db, repo, Mode.ALL)
    workspace.permissions.withdraw_yes()
    with pytest.raises(ToolError, match="--no-sandbox"):
        run(workspace, "true")


def test_the_profile_for_macos_denies_last_and_quotes_its_paths(tmp_path):
    root = new_repo(tmp_path / 'the "shop"')
    *_, protected, pinned, hidden = profile(Policy(root, root / ".git", tmp_path / "t", tmp_path / "m")).split("\n")
    quoted = f'{tmp_path}/the \\"shop\\"'
    assert protected.startswith("(deny file-write*") and f'(subpath "{quoted}/.git/hooks")' in protected
    assert f'(literal "{quoted}/.git")' in pinned
    assert hidden == f'(deny file-read* file-write* (subpath "{tmp_path}/m"))'


def test_the_mode_names_the_sandbox(sandboxed, repo):
    permissions = sandboxed(repo).permissions
    labels = [permissions.next_mode() and permissions.label for _ in range(3)]
    assert labels == ["accepting edits in the sandbox", "planning", "asking outside the sandbox"]
