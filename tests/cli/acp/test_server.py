import json
import subprocess

import pytest
from acp import RequestError, schema

from agent.mcp import Server
from cli.acp.mcp_servers import servers_of
from tests.cli.driver import COMMAND
from tests.repos import new_repo
from tests.scripted import call, say


def test_a_loaded_session_is_replayed_and_goes_on(editor, repo, endpoint):
    script = [
        say("Writing.") + call("write_file", path="a", content="x"),
        call("todo", items=[{"text": "Test"}]),
        say(),
    ]
    editor.send("Make the walrus file", script=script, answers=["allow_once"])
    (listed,) = editor.run(editor.agent.list_sessions(cwd=str(repo))).sessions
    assert (listed.session_id, listed.title) == (editor.session, "Make the walrus file")

    editor.run(editor.agent.close_session(session_id=editor.session))
    assert editor.load(editor.session).modes.current_mode_id == "ask"
    kinds = ["user_message_chunk", "agent_message_chunk", "tool_call", "tool_call", "agent_message_chunk"]
    assert [update.session_update for update in editor.updates[:5]] == kinds
    write = editor.calls[0]
    assert (write.kind, write.status, write.content[0].new_text) == ("edit", "completed", "x")
    editor.send("And now?", script=[say()])
    assert "walrus file" in endpoint.requests[-1].text


def test_what_was_forgotten_is_not_replayed(editor, mem):
    editor.send("The walrus is secret.", script=[call("grep", pattern="walrus"), say("The walrus it is. Fine.")])
    mem("forget", "walrus", "--yes")
    editor.load(editor.session)
    assert "Fine." in editor.reply and "walrus" not in str(editor.updates)


def test_sessions_in_two_folders_run_side_by_side_with_their_own_memory(editor, tmp_path):
    other = editor.open(new_repo(tmp_path / "other")).session_id

    async def use_the_other_meanwhile():
        await editor.agent.prompt(session_id=other, prompt=[schema.TextContentBlock(text="/remember Walruses bite.")])
        return schema.AllowedOutcome(option_id="once")

    editor.open()
    editor.send("Go", script=[call("shell", command="pwd"), say()], answers=[use_the_other_meanwhile])
    assert "Walruses bite." in editor.reply and str(editor.repo) in editor.calls[0].content[0].content.text
    editor.send("/recall walruses")
    assert "Nothing found." in editor.reply


def test_a_bad_folder_and_an_unknown_session_are_named(editor, repo):
    for folder in ("shop", str(repo / "missing"), str(repo / "calc.py"), "/\0"):
        with pytest.raises(RequestError, match="not the absolute path of a folder"):
            editor.open(folder)
    with pytest.raises(RequestError, match="No session has the id s_nothing"):
        editor.load("s_nothing")
    with pytest.raises(RequestError, match="s_nothing is not open"):
        editor.send("Hello")


def test_a_closed_session_can_be_taken_up_in_a_terminal(editor, mem):
    editor.send("Hello", script=[say()])
    editor.run(editor.agent.close_session(session_id=editor.session))
    assert "Hello" in mem.turn("Again", say(), flags=("--resume", editor.session))[0].text


def test_with_no_model_the_error_says_how_to_set_one_and_that_takes_effect_at_once(editor, mem):
    mem.set(MEM_MODEL=None)
    with pytest.raises(RequestError, match="No model is set"):
        editor.send("Hello")
    mem("config", "set", "model", "openai/scripted")
    assert editor.send("Hello", script=[say()]) == "end_turn"


def test_the_editors_mcp_servers_are_taken_over_except_mems_own(editor):
    tickets = schema.McpServerStdio(name="My tickets!", command="tickets", args=["-v"], env=[])
    own = schema.McpServerStdio(name="mem", command=COMMAND, args=["mcp", "serve"], env=[])
    assert servers_of([tickets, own]) == (Server("My-tickets", command=("tickets", "-v")),)
    editor.open(servers=[schema.SseMcpServer(name="2 old", url="http://127.0.0.1:9/sse", headers=[])])
    editor.send("Hello", script=[say()])
    assert "server-2-old is left out" in editor.reply


def test_only_the_protocol_is_printed_and_mem_ends_when_the_editor_goes_in_mid_question(mem):
    def send(id, method, **params):
        print(json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}), file=acp.stdin, flush=True)

    mem.set(MEM_EMBEDDER="none", MEM_MODEL=None)
    mem.remember("The walrus is hungry.")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([COMMAND, "acp"], cwd=mem.folder, text=True, **pipes) as acp:
        messages = map(json.loads, acp.stdout)
        send(1, "session/new", cwd=str(mem.repo), mcpServers=[])
        session = next(messages)["result"]["sessionId"]
        send(2, "session/prompt", sessionId=session, prompt=[{"type": "text", "text": "/forget walrus"}])
        next(message for message in messages if message["method"] == "session/request_permission")
        acp.stdin.close()
        assert all(message["jsonrpc"] == "2.0" for message in messages)
        assert (acp.stderr.read(), acp.wait()) == ("", 0)
    assert mem.recalled("walrus") == ["The walrus is hungry."]


def test_run_by_hand_it_gives_the_editors_setting(mem):
    mem("acp", code=2)
    assert "agent_servers" in mem.err
