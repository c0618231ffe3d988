import json
import socket
import subprocess
import sys
import threading
import time
from base64 import b64encode
from functools import partial
from pathlib import Path

import pytest
import uvicorn
from starlette.responses import Response

from agent.mcp import Server, ServerPool, client, pool
from agent.tool import ToolError
from agent.workspace.permissions import Choice, Mode, Permissions
from memory import Scope
from tests.agent.mcp import tickets
from tests.pictures import picture
from tests.workspaces import User, use

UNRULY = (sys.executable, "-S", str(Path(__file__).with_name("unruly.py")))
ALL = Permissions(Mode.ALL, None, None)


def unruly(*tools, name="u", **fields):
    return Server(name, command=(*UNRULY, *tools), **fields)


def by_name(connected, permissions=ALL):
    return {tool.spec.name: partial(use, tool, permissions) for tool in connected.tools()}


def eventually(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    raise AssertionError("It never happened.")


def are_gone(pids):
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(map(str, pids))], capture_output=True, check=False)
    return all(state.startswith(b"Z") for state in states.stdout.split())


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def connect(tmp_path, warnings, monkeypatch, capfd):
    """Also checks that closing leaves no thread, and that nothing reached the terminal."""
    monkeypatch.setattr(pool, "START_SECONDS", 60)
    made = []

    def connect(*servers):
        made.append(ServerPool(servers, tmp_path, warnings.append))
        return made[-1]

    yield connect
    for connected in made:
        connected.close()
    eventually(lambda: not any(thread.name.startswith("mcp ") for thread in threading.enumerate()))
    assert capfd.readouterr() == ("", "")


@pytest.fixture
def listener():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound, f"http://127.0.0.1:{bound.getsockname()[1]}/mcp"


@pytest.fixture
def web(listener, request):
    bound, url = listener
    is_sse = hasattr(request, "param")
    app = tickets.server.sse_app(sse_path="/mcp") if is_sse else tickets.server.streamable_http_app()

    async def guarded(scope, receive, send):
        is_let_in = scope["type"] != "http" or (b"authorization", b"Bearer sesame") in scope["headers"]
        await (app if is_let_in else Response(status_code=401))(scope, receive, send)

    bound.listen()
    server = uvicorn.Server(uvicorn.Config(guarded, log_config=None, log_level="critical", ws="none"))
    thread = threading.Thread(target=server.run, args=([bound],))
    thread.start()

    def stop():
        server.should_exit = True
        thread.join()

    yield url, stop
    stop()


def test_a_servers_tools_are_offered_under_its_name(connect, warnings):
    (tool,) = connect(Server("tickets", command=(sys.executable, tickets.__file__))).tools()
    assert (tool.spec.name, tool.spec.description) == ("tickets__title", "A ticket's title.")
    assert tool.spec.parameters["required"] == ["number"]
    assert tool(number=7).text == "Ticket 7: the walrus table is slow"
    assert tool(number="seven").failed
    assert warnings == []


@pytest.mark.parametrize("web", ["sse"], indirect=True)
def test_a_server_may_speak_the_older_transport_over_http(web, connect):
    tools = by_name(connect(Server("a", url=web[0], headers={"Authorization": "Bearer sesame"}, is_sse=True)))
    assert "walrus" in tools["a__title"]({"number": 7}).text


def test_over_http_a_token_comes_from_the_environment_and_a_refusal_is_named(connect, warnings, web, monkeypatch):
    url, stop = web
    monkeypatch.setenv("TOKEN", "sesame\n")
    tools = by_name(connect(Server("a", url=url, headers={"Authorization": "Bearer ${TOKEN}"}), Server("b", url=url)))
    assert list(tools) == ["a__title"]
    assert "walrus" in tools["a__title"]({"number": 7}).text
    (warning,) = warnings
    assert "server b" in warning and "HTTP 401" in warning
    stop()
    with pytest.raises(ToolError, match="connection to a broke"):
        tools["a__title"]({"number": 7})


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        (Server("bad", command=("false",)), "exited with status 1"),
        (Server("bad", command=("no-such-program",)), "No such file"),
        (Server("bad", command=("yes",)), "not MCP"),
        (Server("bad", command=("cat",)), "answered with an error"),
        (Server("bad", command=("true", "${NOT_SET}")), "needs the variable NOT_SET"),
        (Server("bad", command=("true",), cwd="no-such-folder"), "not a folder"),
        (Server("bad", fault="Its entry is not an object."), "not an object"),
        (unruly("malformed", name="bad"), "malformed at `tools.0"),
    ],
)
def test_a_broken_server_costs_one_warning_and_spares_the_others(connect, warnings, server, cause):
    connected = connect(server, unruly("state"))
    assert list(by_name(connected)) == list(by_name(connected)) == ["u__state"]
    (warning,) = warnings
    assert "server bad" in warning and cause in warning


def test_an_address_where_nothing_listens_is_reported_without_its_secret(connect, warnings, listener):
    assert connect(Server("web", url=f"{listener[1]}?key=sesame")).tools() == []
    (warning,) = warnings
    assert "can't be reached" in warning and "sesame" not in warning


def test_a_slow_server_costs_one_warning_and_joins_a_later_turn(connect, warnings, monkeypatch, tmp_path, listener):
    monkeypatch.setattr(pool, "START_SECONDS", 0)
    listener[0].listen()
    wait = f'until [ -e "{tmp_path}/go" ]; do sleep 0.1; done; exec "$@"'
    late = Server("late", command=("sh", "-c", wait, "sh", *UNRULY, "state"))
    connected = connect(late, Server("mute", command=("sleep", "100")), Server("web", url=listener[1]))
    assert connected.tools() == []
    (tmp_path / "go").touch()
    assert list(eventually(lambda: by_name(connected))) == ["late__state"]
    assert [warning.split()[3] for warning in warnings] == ["late", "mute", "web"]


def test_a_slow_server_that_then_fails_is_reported_again(connect, warnings, monkeypatch, tmp_path):
    monkeypatch.setattr(pool, "START_SECONDS", 0)
    connected = connect(
        Server("late", command=("sh", "-c", f'until [ -e "{tmp_path}/go" ]; do sleep 0.1; done; false'))
    )
    connected.tools()
    (tmp_path / "go").touch()
    eventually(lambda: connected.tools() or warnings[1:])
    assert "slow" in warnings[0] and "exited with status 1" in warnings[1]


def test_of_two_servers_whose_tools_get_the_same_names_the_second_is_left_out(connect, warnings):
    assert list(by_name(connect(unruly("state", name="a b"), unruly("state", name="a.b")))) == ["a_b__state"]
    assert "a.b is left out" in warnings[0]


def test_a_server_starts_in_the_folder_that_its_entry_names(connect, tmp_path):
    (tmp_path / "sub").mkdir()
    servers = unruly("state", cwd="${MEM_ROOT}/sub"), unruly("state", name="here", scope=Scope.REPO, cwd="sub")
    assert [json.loads(call({}).text)["cwd"] for call in by_name(connect(*servers)).values()] == [f"{tmp_path}/sub"] * 2


def test_a_server_that_dies_fails_its_call_and_is_left_out_from_then_on(connect, warnings):
    connected = connect(unruly("die"))
    die = by_name(connected)["u__die"]
    with pytest.raises(ToolError, match="may have partly run"):
        die({})
    eventually(lambda: not connected.tools())
    with pytest.raises(ToolError, match="has stopped"):
        die({})
    (warning,) = warnings
    assert "exited with status 3" in warning


def test_tools_come_from_every_page_in_a_stable_order_and_keep_their_own_names_on_the_wire(connect):
    tools = by_name(connect(unruly("z", "a.b", "a/b", "m", "z")))
    assert [json.loads(call({}).text)["tool"] for call in tools.values()] == ["a.b", "a/b", "m", "z"]


def test_no_more_tools_are_offered_than_a_request_takes(connect, warnings, monkeypatch):
    monkeypatch.setattr(pool, "MOST_TOOLS", 2)
    assert list(by_name(connect(unruly("a", "b", "c")))) == ["u__a", "u__b"]
    assert "has 3 tools" in warnings[0]


def test_a_call_needs_permission_and_always_holds_for_that_tool_alone(connect):
    connected, user = connect(unruly("one", "two")), User(Choice.NO, Choice.ALWAYS, Choice.ONCE)
    asking = Permissions(Mode.EDITS, None, user)
    for permissions in (Permissions(Mode.ASK, None, None), asking):
        with pytest.raises(ToolError, match=r"(?i)refused"):
            by_name(connected, permissions)["u__one"]({"city": "Zürich"})
    assert "u__one" in user.questions[0].title and '"city": "Zürich"' in user.questions[0].detail
    outputs = [by_name(connected, asking)[name]({}) for name in ("u__one", "u__one", "u__two")]
    assert [json.loads(output.text)["calls"] for output in outputs] == [1, 2, 3]
    assert len(user.questions) == 3
    with pytest.raises(ToolError, match="read-only"):
        by_name(connected, Permissions(Mode.NOTHING, None, user))["u__one"]({})


def test_a_call_that_times_out_or_is_interrupted_is_cancelled_and_the_server_serves_on(connect, monkeypatch):
    tools = by_name(connect(unruly("hang", "interrupt", "state")))
    with monkeypatch.context() as patch, pytest.raises(ToolError, match="No answer"):
        patch.setattr(client, "CALL_SECONDS", 0.5)
        tools["u__hang"]({})
    with pytest.raises(KeyboardInterrupt):
        tools["u__interrupt"]({})
    eventually(lambda: json.loads(tools["u__state"]({}).text)["cancelled"] == 2)


def test_a_servers_images_reach_the_model_and_a_damaged_one_is_named(connect):
    given = [b64encode(picture().data).decode(), "aGk=", "é"]
    content = [{"type": "image", "data": data, "mimeType": "image/jpeg"} for data in given]
    output = by_name(connect(unruly("reply")))["u__reply"]({"result": {"content": content}})
    assert output.images == (picture(),) and output.text.count("damaged") == 2


def test_whatever_a_server_replies_becomes_storable_text_or_a_clear_error(connect):
    tools = by_name(connect(unruly("reply", "garble", "state")))
    content = [
        {"type": "text", "text": "Here:"},
        {"type": "resource", "resource": {"uri": "note:1", "text": "walrus"}},
        {"type": "resource", "resource": {"uri": "note:2", "blob": "aGk="}},
        {"type": "resource_link", "uri": "note:3", "name": "third"},
    ]
    assert tools["u__reply"]({"result": {"content": content}}).text.split("\n") == [
        "Here:",
        "[resource note:1]",
        "walrus",
        "[binary resource note:2, not shown]",
        "[link to the resource third: note:3]",
    ]
    assert tools["u__reply"]({"result": {"content": [], "structuredContent": {"n": 1}}}).text == '{"n": 1}'
    assert tools["u__garble"]({}).text == "a\ufffdb\ufffdc"
    assert json.loads(tools["u__state"]({"q": "\ud800"}).text)["arguments"] == {"q": "\ufffd"}
    for reply in ({"result": 5}, {"result": {"content": "text"}}, {"error": "no"}, {}):
        with pytest.raises(ToolError, match="malformed"):
            tools["u__reply"](reply)
    with pytest.raises(ToolError, match="out of walruses"):
        tools["u__reply"]({"error": {"code": 1, "message": "out of walruses"}})


def test_a_server_gets_none_of_mems_secrets_and_is_marked_as_an_agents(connect, monkeypatch, tmp_path):
    secrets = {"OPENAI_API_KEY", "MEM_KEY", "MEM_TEAM_TOKEN", "MEM_API_KEY"}
    for name in (*secrets, "PLAIN"):
        monkeypatch.setenv(name, "set")
    tools = by_name(connect(unruly("state", env={"GIVEN": "${PLAIN} in ${MEM_ROOT}"})))
    env = json.loads(tools["u__state"]({}).text)["env"]
    assert not secrets & env.keys()
    assert (env["MEM_AGENT_SHELL"], env["PLAIN"], env["GIVEN"]) == ("1", "set", f"set in {tmp_path}")


def test_only_a_server_added_for_the_repository_starts_where_it_could_load_its_code(connect, tmp_path):
    tools = by_name(connect(unruly("state"), unruly("state", name="here", scope=Scope.REPO)))
    assert [json.loads(call({}).text)["cwd"] for call in tools.values()] == [str(Path.home()), str(tmp_path)]


def test_closing_ends_even_a_stubborn_server_and_what_it_started(connect):
    connected = connect(unruly("linger"))
    pids = json.loads(by_name(connected)["u__linger"]({}).text)
    assert not are_gone(pids)
    connected.close()
    eventually(lambda: are_gone(pids))
    assert connected.tools() == []


def test_a_server_does_not_outlive_a_mem_that_is_killed(tmp_path):
    script = """
import os, pathlib, time
from agent.mcp import ServerPool, Server
ServerPool([Server("s", command=("sh", "-c", "echo $$ >${MEM_ROOT}/pid; exec sleep 100"))], pathlib.Path.cwd(), print)
while not (os.path.exists("pid") and os.path.getsize("pid")):
    time.sleep(0.01)
os.kill(os.getpid(), 9)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False, timeout=60)
    eventually(lambda: are_gone([int((tmp_path / "pid").read_text())]))


def test_with_no_server_nothing_heavy_is_imported():
    script = """
import sys, agent.mcp, agent.context.skills, cli.commands.mcp
agent.mcp.ServerPool([], None, print).close()
print({"mcp", "pydantic", "yaml", "asyncio"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_servers_instructions_are_kept_under_its_name(connect):
    connected = connect(Server("tickets", command=(sys.executable, tickets.__file__)), unruly("echo"))
    connected.tools()
    assert connected.instructions() == {"tickets": "Ticket numbers start at 1."}
