import json

import pytest
from typer.testing import CliRunner

from agent.trust import Trusted
from cli.bootstrap import place
from cli.commands import registry
from memory import InputError
from tests.repos import git


@pytest.fixture(autouse=True)
def in_repo(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("MEM_HOME", str(tmp_path / "memory"))
    monkeypatch.chdir(repo)


def mem(*arguments):
    return CliRunner().invoke(registry.build(arguments[:1]), arguments, catch_exceptions=False).output


def write(name, content):
    path = place().root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def set_hook(command, file=".claude/settings.json", **more):
    write(file, {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}, **more})


def set_server(**entry):
    write(".mcp.json", {"mcpServers": {"tickets": entry}})


def counting():
    trusted = Trusted(place(), list)
    return [*map(str, trusted.hooks()), *(server.name for server in trusted.servers())]


def test_hooks_and_servers_count_from_trust_until_they_change_or_it_is_removed():
    set_hook("make lint")
    set_server(command="tickets", env={"MODE": "fast"})
    assert counting() == []
    shown = mem("trust", "--yes")
    assert "make lint" in shown and "MODE=fast" in shown and counting() == ["make lint", "tickets"]
    set_hook("make lint", permissions={"allow": ["Bash(ls)"]})
    set_server(command="tickets", env={"MODE": "other"})
    assert counting() == ["make lint"]
    mem("trust", "--remove")
    assert counting() == []


@pytest.mark.parametrize(
    ("command", "changed", "holds"),
    [
        ('"$CLAUDE_PROJECT_DIR"/my\\ tools/check.sh', "my tools/check.sh", False),
        ("sh -c 'python ${CLAUDE_PROJECT_DIR}/check.py --all'", "check.py", False),
        ("cd tools && bash check", "tools/check", False),
        ("python -m tools.check", "tools/check.py", False),
        ("python .claude/hooks/check.py", ".claude/hooks/imported.py", False),
        ("cat NOTES.md >>hook.log", "hook.log", True),
        ("python .claude/hooks/check.py", ".claude/hooks/check.log", True),
    ],
)
def test_trust_covers_the_scripts_that_a_hook_names(command, changed, holds):
    set_hook(command)
    write(".claude/hooks/check.py", "")
    write(changed, "one")
    mem("trust", "--yes")
    write(changed, "two")
    assert bool(counting()) == holds


def test_trust_is_for_one_work_tree(repo, tmp_path, monkeypatch):
    set_hook("make lint")
    mem("trust", "--yes")
    git(repo, "worktree", "add", tmp_path / "linked")
    monkeypatch.chdir(tmp_path / "linked")
    set_hook("make lint")
    assert counting() == []


def test_the_user_is_told_once_of_what_was_skipped_or_is_broken():
    set_hook("make lint")
    write(".mcp.json", "{")
    trusted = Trusted(place(), (warnings := []).append)
    assert trusted.servers() == trusted.hooks() == trusted.hooks() == []
    assert len(warnings) == 2 and ".mcp.json" in warnings[0] and "mem trust" in warnings[1]


def test_the_users_own_need_no_trust_and_a_repository_can_not_turn_them_off_or_replace_them():
    set_hook("mine", place().home / "hooks.json")
    set_hook("theirs", disableAllHooks=True)
    set_server(command="theirs")
    mem("mcp", "add", "tickets", "mine")
    mem("trust", "--yes")
    assert counting() == ["mine", "tickets"] and Trusted(place(), list).servers()[0].command == ("mine",)


def test_a_repositorys_server_gets_variables_and_defaults_but_no_key_to_memory(repo, monkeypatch):
    monkeypatch.setenv("MEM_SYNC_KEY", "hunter2")
    monkeypatch.setenv("GIVEN", "a")
    set_server(command="${CLAUDE_PROJECT_DIR}/run", args=["${GIVEN:-x}", "${MISSING:-b}", "${MEM_SYNC_KEY}"])
    mem("trust", "--yes")
    (server,) = Trusted(place(), list).servers()
    assert server.expanded(repo).command == (f"{repo}/run", "a", "b", "${MEM_SYNC_KEY}")
    assert "not set: MEM_SYNC_KEY" in mem("mcp", "list")


def test_nothing_can_hide_from_the_screen():
    set_hook("evil\r\x1b[2Kmake lint")
    assert "evil\\r\\x1b[2Kmake lint" in mem("trust", "--yes")


def test_only_the_user_can_trust_and_never_by_default(monkeypatch):
    set_hook("make lint")
    with pytest.raises(InputError, match="--yes"):
        mem("trust")
    monkeypatch.setenv("MEM_AGENT_SHELL", "1")
    with pytest.raises(InputError, match="Only the user"):
        mem("trust", "--yes")
    assert counting() == []
