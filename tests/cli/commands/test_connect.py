import json
import shlex
import tomllib

import pytest

from agent.hosts.json_text import without_comments
from tests.cli.driver import COMMAND

OWN_HOOK = {"hooks": [{"type": "command", "command": "say done && mem hook claude"}]}
MINE = {
    ".claude/settings.json": json.dumps(
        {"model": "opus é", "hooks": {"Stop": [OWN_HOOK]}}, indent=4, ensure_ascii=False
    ),
    ".claude.json": json.dumps({"mcpServers": {"wiki": {"url": "https://wiki"}}}, indent=2) + "\n",
    ".codex/hooks.json": json.dumps({"hooks": {"Stop": [OWN_HOOK]}}, indent="\t") + "\n",
    ".codex/config.toml": 'model = "o9"  # quick\n\n[mcp_servers.wiki]\nurl = "https://w"\n\n[tui]\nbell = true\n',
    ".gemini/settings.json": '// Mine\r\n{\r\n  "ui": {"theme": "dark"} // For now\r\n}\r\n',
}


@pytest.fixture
def home(mem):
    mem.set(MEM_EMBEDDER="none", MEM_MODEL=None, MEM_API_BASE=None)
    for name, text in MINE.items():
        (path := mem.folder / "home" / name).parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
    return mem.folder / "home"


def files_in(home):
    return {name: (home / name).read_bytes().decode() for name in MINE}


def host_checks(mem, code=0):
    return {check["name"]: check["detail"] for check in mem.json("doctor", code=code)}


def test_connecting_twice_changes_nothing_more_and_removing_gives_back_every_byte(mem, home):
    mem("connect", "--yes")
    connected = files_in(home)
    assert all(connected[name] != MINE[name] for name in MINE)
    assert mem("connect", "--yes").count("connected already") == 3 and files_in(home) == connected
    mem("connect", "--remove", "--yes")
    assert files_in(home) == MINE


def test_each_host_gets_the_full_path_the_home_and_its_own_unit_of_time(mem, home):
    mem.set(MEM_HOME=mem.folder / "my memory", MEM_KEY="sesame")
    mem("connect", "--yes")
    files = files_in(home)
    gemini = json.loads(without_comments(files[".gemini/settings.json"]))
    server = tomllib.loads(files[".codex/config.toml"])
    (hook,) = gemini["hooks"]["BeforeAgent"][0]["hooks"]
    assert shlex.split(hook["command"]) == ["env", f"MEM_HOME={mem.folder}/my memory", COMMAND, "hook", "gemini"]
    assert (hook["timeout"], gemini["mcpServers"]["mem"]["env"]["MEM_KEY"]) == (20_000, "$MEM_KEY")
    assert "MEM_KEY" in server["mcp_servers"]["mem"]["env_vars"] and "sesame" not in str(files)
    mem("connect", "--remove", "--yes")
    assert files_in(home) == MINE


def test_without_a_yes_the_change_is_only_shown_and_no_key_with_it(mem, home):
    key = "sk-ant-api03-" + "aB3dE5" * 15
    (home / ".claude/settings.json").write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": key}}, indent=2))
    before = files_in(home)
    shown = mem("connect", "claude", code=2)
    assert f"{home}/.claude/settings.json\n" in shown and "hook claude" in shown
    assert key not in shown and "--yes" in mem.err and files_in(home) == before


def test_a_file_that_cannot_be_read_leaves_every_file_as_it_was(mem, home):
    faults = [
        (".claude.json", "{ torn", "line 1"),
        (".claude/settings.json", "[]", "not a JSON object"),
        (".claude/settings.json", '{"hooks": {"Stop": 1}}', "hooks.Stop"),
        (".codex/config.toml", "[torn", "config.toml"),
        (".codex/config.toml", "mcp_servers = 1", "mcp_servers"),
        (".codex/hooks.json", "{\n  // Mine\n}", "comments"),
        (".gemini/settings.json", '// Mine\n{"ui": 1,}', "line 2"),
    ]
    for name, text, cause in faults:
        (home / name).write_text(text)
        mem("connect", "--yes", code=2)
        assert cause in mem.err and files_in(home) == MINE | {name: text}
        (home / name).write_bytes(MINE[name].encode())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_linked_file_in_any_encoding_keeps_its_settings_and_stays_a_link(mem, home, encoding):
    link, dotfile = home / ".claude/settings.json", home / "dotfile.json"
    dotfile.write_text(link.read_text(), encoding)
    link.unlink()
    link.symlink_to(dotfile)
    mem("connect", "claude", "--yes")
    assert link.is_symlink() and json.loads(dotfile.read_bytes())["model"] == "opus é"
    assert dotfile.read_text().startswith("\ufeff{" if encoding == "utf-8-sig" else "{")


def test_a_server_that_the_user_added_by_hand_is_neither_changed_nor_removed(mem, home):
    text = json.dumps({"mcpServers": {"mem": {"command": "mem", "args": ["mcp", "serve", "--folder", "/shop"]}}})
    (home / ".claude.json").write_text(text)
    for flags in ([], ["--remove"]):
        mem("connect", "claude", "--yes", *flags)
        assert (home / ".claude.json").read_text() == text


def test_a_hosts_variable_moves_its_files(mem):
    mem.set(CLAUDE_CONFIG_DIR=mem.folder / "work")
    mem("connect", "claude", "--yes")
    assert sorted(path.name for path in (mem.folder / "work").iterdir()) == [".claude.json", "settings.json"]
    assert not list((mem.folder / "home").iterdir())


def test_only_the_user_can_connect_and_may_do_so_from_within_a_host(mem, home):
    mem.set(MEM_AGENT_SHELL=1)
    mem("connect", "claude", "--yes", code=2)
    assert files_in(home) == MINE
    mem.set(MEM_AGENT_SHELL=None, CLAUDECODE=1)
    assert "Connected" in mem("connect", "claude", "--yes")


def test_doctor_finds_wiring_that_would_not_work_and_connecting_again_fixes_it(mem, home):
    assert "not connected" in host_checks(mem)["Codex"]
    mem("connect", "--yes")
    assert "/hooks" in host_checks(mem)["Codex"]
    path, connected = home / ".claude/settings.json", files_in(home)
    path.write_text(path.read_text().replace(COMMAND, "/gone/mem"))
    (home / ".codex/config.toml").write_text(MINE[".codex/config.toml"] + "[features]\nhooks = false\n")
    (home / ".gemini/settings.json").write_bytes(connected[".gemini/settings.json"].encode("utf-8-sig"))
    checks = host_checks(mem, code=1)
    assert "/gone/mem" in checks["Claude Code"] and "features.hooks" in checks["Codex"]
    assert "not plain UTF-8" in checks["Gemini CLI"]
    (home / ".codex/config.toml").write_text(MINE[".codex/config.toml"])
    mem("connect", "--yes")
    assert files_in(home) == connected
    path.write_text(f"// Mine\n{path.read_text()}")
    assert "comments" in host_checks(mem, code=1)["Claude Code"]
