"""What the installed command loads, and from where."""

import os
import subprocess
from importlib.util import find_spec

import pytest

from tests.cli.driver import COMMAND
from tests.scripted import say

HEAVY = {"litellm", "chromadb", "onnxruntime", "numpy", "git", "pydantic", "tree_sitter", "prompt_toolkit", "mcp"}


def run(mem, *arguments, **variables):
    environment = os.environ | variables
    return subprocess.run(
        [COMMAND, *arguments], cwd=mem.repo, env=environment, input="", capture_output=True, text=True, check=True
    )


def loaded_among(modules, mem, *arguments):
    assert all(map(find_spec, modules)), "A module that does not exist is never loaded."
    lines = run(mem, *arguments, PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
    return modules & {line.rpartition("|")[2].strip() for line in lines}


@pytest.mark.parametrize(
    "arguments", [["--help"], ["--version"], ["recall", "port", "--mode", "keyword"], ["ids", "all"]]
)
def test_a_quick_command_loads_nothing_heavy(mem, arguments):
    mem("sessions")
    own = {"memory.anchors.worktree", "memory.importers.detect", "memory.export.merge", "agent.loop"}
    own |= {"memory.forget.plan", "memory.text.clauses"}
    assert loaded_among({"typer", *HEAVY, *own}, mem, *arguments) == {"typer"}


def test_a_search_loads_nothing_that_only_writes_or_erases(mem):
    mem.remember("The port is 8000.")
    unwanted = {"memory.forget.plan", "memory.store.erasure", "memory.writes.operations", "memory.sessions.undo_log"}
    search = ("recall", "port", "--mode", "keyword")
    assert loaded_among({"memory.recall.search", *unwanted}, mem, *search) == {"memory.recall.search"}


def test_a_repositorys_own_files_do_not_steer_it(mem, repo):
    for name in ("cli", "agent", "memory", "typer", "chromadb", "json"):
        (repo / f"{name}.py").write_text("raise SystemExit('the wrong module')\n")
    (repo / ".env").write_bytes(b"MEM_MODEL=openai/planted\nCHROMA_SERVER_HTTP_PORT=none\nNOTE=caf\xe9\n")
    mem.endpoint.script.append(say("Hello."))
    done = run(mem, "-p", "hello", PYTHONPATH=".")
    assert (done.stdout, done.stderr) == ("Hello.\n", "")
    assert mem.endpoint.requests[0].body["model"] == "scripted"
    assert list(mem.home.rglob("chroma.sqlite3"))


def test_no_library_keeps_telemetry_or_anything_else_in_the_users_home(mem):
    mem.set(ORT_DISABLE_TELEMETRY=None)
    mem.endpoint.script.append(say())
    run(mem, "-p", "The logo should be teal.")
    assert list(mem.home.rglob("chroma.sqlite3"))
    assert list((mem.folder / "home").iterdir()) == []


def test_the_help_cuts_no_commands_summary(mem):
    assert "..." not in mem("--help").partition("Commands:")[2]
