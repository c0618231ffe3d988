import hashlib
import json

import pytest

from agent import trust
from agent.mcp import config


def write(path, **entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"mcpServers": entries}))


@pytest.fixture
def place(memory):
    return memory.place


@pytest.mark.parametrize("name", ["awslabs.aws-documentation-mcp-server", "Framelink Figma MCP", "@21st-dev/magic"])
def test_a_pasted_entry_keeps_its_name_and_its_folder(place, name):
    write(place.home / "mcp.json", **{name: {"command": "true", "cwd": "tools", "disabled": False}})
    assert config.configured(place) == [config.Server(name, command=("true",), cwd="tools")]


def test_a_disabled_server_is_neither_started_nor_offered_and_hides_the_general_one(place):
    write(place.home / "mcp.json", wiki={"command": "true"})
    write(place.store / "mcp.json", wiki={"disabled": True})
    write(place.root / ".mcp.json", tickets={"command": "true", "disabled": True})
    trusted = trust.Trusted(place, pytest.fail)
    assert trusted.servers() == trust.offers(place).items == []
    trusted.tell()


@pytest.mark.parametrize("cwd", ["my tools", "${MEM_ROOT}/my tools"])
def test_trust_covers_the_script_in_a_servers_own_folder(place, cwd):
    write(place.root / ".mcp.json", tickets={"command": "python", "args": ["serve.py"], "cwd": cwd})
    (place.root / "my tools").mkdir()
    (place.root / "my tools/serve.py").write_text("one")
    trust.grant(place, trust.offers(place))
    (place.root / "my tools/serve.py").write_text("two")
    assert not trust.offers(place).items[0].is_trusted


def test_a_stored_digest_holds_until_the_entry_gets_a_folder(place):
    fields = {"name": "a", "scope": "repo", "command": ["true"], "url": "", "env": {}, "headers": {}, "fault": None}
    stored = json.dumps([fields | {"is_sse": False, "is_offered": True}, {}], sort_keys=True)
    for entry, holds in (({}, True), ({"cwd": "/"}, False)):
        write(place.root / ".mcp.json", a={"command": "true"} | entry)
        assert (trust.offers(place).items[0].digest == hashlib.sha256(stored.encode()).hexdigest()) == holds
