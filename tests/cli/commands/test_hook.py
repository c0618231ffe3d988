import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from agent.events import Notice
from agent.hosts.catalog import Moment
from memory import Memory
from memory.importers.formats.gemini import AFTER_SUMMARY
from memory.sessions.notes import TODO, Item
from memory.system.disk import locked
from tests.assistants import Front
from tests.cli.driver import COMMAND
from tests.conversations import call
from tests.hosts import FakeHost
from tests.repos import new_repo

FACT = "The walrus queue is drained nightly by the tuskmover job."
QUESTION = "When is the walrus queue drained?"
DECISION = "add subtracts on purpose, for the ledger."


@pytest.fixture
def claude(mem):
    mem.set(MEM_EMBEDDER="none")
    return FakeHost(mem)


@pytest.fixture
def host_named(mem, claude):
    return lambda name, session="s2": FakeHost(mem, name, session)


def store_of(mem):
    return next(mem.home.glob("repos/*/memory.db"))


def test_core_and_open_work_come_at_the_start_and_after_a_compaction_but_not_on_resuming(mem, claude):
    mem("remember", "--core", "Releases are by hand.", "--never-run", "git push*")
    with Memory.open(mem.repo, embedder="none") as memory, closing(memory.journal()) as journal:
        journal.add("user", "Plan it.", "user")
        journal.notes.write(TODO, [Item("Port the parser")])
    first = claude.start()
    assert "Releases are by hand. [enforced]" in first and "Port the parser" in first and "git push" not in first
    assert claude.start("resume") == claude.prompt("go on") == ""
    assert claude.start("compact") == first


def test_a_change_of_core_reaches_a_running_session_as_just_that_change(mem, claude):
    mem("remember", "--core", "Indent with tabs.")
    mem("remember", "--core", "Write in English.")
    claude.start()
    core = store_of(mem).with_name("core.md")
    core.write_text(core.read_text().replace("tabs", "spaces"))
    gone, new = re.findall(r"```\n(.*?)\n```", claude.prompt("go on"), re.DOTALL)
    assert (gone, new) == ("- Indent with tabs.", "- Indent with spaces.")
    assert claude.prompt("go on") == ""


def test_cores_that_pass_the_hosts_limit_come_in_parts_with_each_line_once(mem, claude):
    mem("sessions")
    rules = [f"- 规则 {number}: {'要' * 60}" for number in range(200)]
    store_of(mem).with_name("core.md").write_text("\n".join(rules[:100]))
    (mem.home / "global/core.md").write_text("\n".join(rules[100:]))
    parts = [claude.start(), *(claude.prompt("go on") for _ in range(6))]
    assert max(len(part.encode()) for part in parts) <= 9000 and parts[-1] == ""
    assert sorted(re.findall(r"^- .*", "\n".join(parts), re.MULTILINE)) == sorted(rules)


def test_a_memory_comes_once_to_each_session_and_each_subagent(mem, claude, host_named):
    mem.remember(DECISION, "--file", "calc.py::add")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(mem.repo / "calc.py")}}
    viewers = [(claude, {}), (claude, {"agent_id": "a1"}), (host_named("claude"), {})]
    shown = [DECISION in host.context(Moment.AFTER_CALL, **read, **agent) for host, agent in viewers * 2]
    assert shown == [True] * 3 + [False] * 3


def test_a_decision_comes_with_the_code_that_it_is_about(mem, host_named):
    mem.remember(DECISION, "--file", "calc.py::add")
    calls = [
        ("claude", "Read", {"file_path": "calc.py", "offset": 5, "limit": 2}, "", False),
        ("claude", "Edit", {"file_path": "calc.py", "new_string": "a - b"}, "", True),
        ("claude", "Bash", {"command": "make"}, {"stderr": 'File "calc.py", line 2, in add'}, True),
        ("claude", "Read", {"file_path": ["calc.py"], "offset": "x"}, None, False),
        ("codex", "Bash", {"command": "nl -ba calc.py | sed -n '1,3p'"}, "", True),
        ("codex", "Bash", {"command": "nl -ba calc.py | sed -n '5,6p'"}, "", False),
        ("codex", "apply_patch", {"command": "*** Begin Patch\n*** Update File: calc.py\n"}, "", True),
        ("gemini", "read_file", {"file_path": "calc.py", "start_line": 1, "end_line": 2}, {}, True),
    ]
    for number, (name, tool, arguments, output, is_about_it) in enumerate(calls):
        host = host_named(name, f"s{number}")
        answer = host.send(Moment.AFTER_CALL, tool_name=tool, tool_input=arguments, tool_response=output)
        assert DECISION in str(answer) if is_about_it else answer == {}, arguments


def test_a_transcript_that_cannot_be_read_is_told_and_decisions_still_come(mem, claude):
    mem.remember(DECISION, "--file", "calc.py::add")
    claude.transcript.write_text("A format from the future")
    claude.start()
    assert DECISION in claude.context(Moment.AFTER_CALL, tool_name="Read", tool_input={"file_path": "calc.py"})
    assert "no known format" in claude.send(Moment.TURN_END)["systemMessage"]


def test_what_a_session_said_comes_back_to_it_only_after_a_compaction(claude):
    claude.prompt(FACT)
    claude.end_turn()
    assert claude.context(Moment.PROMPT, prompt=QUESTION) == ""
    claude.start("compact")
    assert FACT in claude.prompt(QUESTION)


def test_gemini_gets_core_with_the_prompt_after_a_quiet_start_and_after_a_summary(mem, host_named):
    gemini = host_named("gemini")
    mem("remember", "--core", "Indent with tabs.")
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": gemini.session})
    assert mem("hook", "gemini", "--quiet", stdin=start.encode()) == "" and "tabs" in gemini.prompt("go on")
    gemini.write("assistant", AFTER_SUMMARY)
    assert ["tabs" in gemini.prompt("go on") for _ in range(2)] == [True, False]


def test_what_the_model_asked_memory_for_does_not_come_again_unasked(mem, claude):
    id = mem.remember(FACT)
    claude.send(Moment.AFTER_CALL, tool_name="mcp__mem__recall", tool_response=[{"text": f"[{id}, …]\n> {FACT}"}])
    assert claude.prompt(QUESTION) == ""
    assert mem.json("forget", id, "--yes")["transcripts"] == [str(claude.transcript)]


def test_a_rule_stops_a_call_in_each_hosts_own_terms(mem, host_named):
    mem("remember", "--core", "Leave that to me.", "--never-run", "git push*", "--never-edit", "db/*.sql")
    calls = [
        ("claude", "Bash", {"command": "make && git push"}, True),
        ("claude", "Bash", {"command": "git status"}, False),
        ("claude", "Write", {"file_path": "db/schema.sql"}, True),
        ("claude", "Read", {"file_path": "db/schema.sql"}, False),
        ("codex", "apply_patch", {"command": "*** Begin Patch\n*** Delete File: db/schema.sql\n"}, True),
        ("codex", "Bash", {"command": "apply_patch <<E\n*** Add File: db/schema.sql\nE"}, True),
        ("gemini", "run_shell_command", {"command": "rm schema.sql", "dir_path": "db"}, True),
        ("gemini", "run_shell_command", {"command": "rm schema.sql"}, False),
    ]
    for name, tool, arguments, is_stopped in calls:
        answer = host_named(name).send(Moment.BEFORE_CALL, tool_name=tool, tool_input=arguments)
        specific = answer.get("hookSpecificOutput", {})
        decision = answer.get("decision") if name == "gemini" else specific.get("permissionDecision")
        wanted = ("deny", True) if is_stopped else (None, False)
        assert (decision, "Leave that to me." in str(answer)) == wanted, arguments


def test_a_session_keeps_its_memory_when_a_command_leaves_the_repository(mem, claude, host_named):
    mem("remember", "--core", "Releases are by hand.", "--never-run", "git push*")
    push = {"tool_name": "Bash", "tool_input": {"command": "git push"}, "cwd": str(new_repo(mem.folder / "other"))}
    mem.set(CLAUDE_PROJECT_DIR=mem.repo)
    codex = host_named("codex")
    assert codex.send(Moment.BEFORE_CALL, **push) == {}
    codex.transcript.write_text(json.dumps({"type": "session_meta", "payload": {"cwd": str(mem.repo)}}) + "\n")
    assert all("deny" in str(host.send(Moment.BEFORE_CALL, **push)) for host in (claude, codex))


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_reply_that_the_transcript_lags_behind_is_stored_at_once_and_never_twice(mem, claude, is_forgotten):
    claude.prompt("What did you find?")
    claude.send(Moment.TURN_END, last_assistant_message=FACT)
    assert mem.recalled("tuskmover") == [FACT]
    if is_forgotten:
        mem("forget", "tuskmover", "--yes")
    claude.end_turn(FACT)
    mem("import", claude.transcript)
    assert mem.recalled("tuskmover") == ([] if is_forgotten else [FACT])


def test_a_turn_that_ended_without_a_hook_comes_in_at_the_next_start(mem, claude, host_named):
    claude.prompt(FACT)
    host_named("codex").start()
    assert [hit["origin"] for hit in mem.json("recall", "tuskmover")] == ["user"]


def test_a_forget_names_the_transcripts_that_were_given_the_text_and_erases_its_repeats(mem, claude, host_named):
    id = mem.remember(FACT)
    host_named("codex").prompt("go on")
    claude.prompt(QUESTION)
    claude.end_turn(f"I recall this. {FACT}")
    assert [hit["id"] for hit in mem.json("why", mem.json("sessions")[0]["id"])["recalled"]] == [id]
    receipt = mem("forget", id, "--yes")
    assert str(claude.transcript) in receipt and "s2.jsonl" not in receipt
    assert not mem.files_holding("tuskmover")


def test_the_models_own_forget_names_them_too(mem, claude):
    id = mem.remember(FACT)
    claude.prompt(QUESTION)
    with Memory.open(mem.repo, embedder="none") as memory, closing(Front(memory)) as front:
        front.assistant.confirm_forget = lambda _: True
        front.turn("Forget that.", call("memory_forget", target=id), "Done.")
    assert any(isinstance(event, Notice) and str(claude.transcript) in event.text for event in front.model.events)


def test_a_forgotten_line_of_global_core_is_traced_to_another_repositorys_session(mem, claude, host_named):
    host_named("codex").start()
    mem("remember", "--core", "--global", "Call me Ishmael.")
    claude.context(Moment.START, source="startup", cwd=str(new_repo(mem.folder / "other")))
    assert mem.json("forget", "Ishmael", "--yes")["transcripts"] == [str(claude.transcript)]


def test_an_event_that_cannot_be_read_is_told_once(mem):
    for number, event in enumerate([b"{ torn", b"", b"[]", b"\xff\xfe\x00", b'{"hook_event_name": "Stop"}']):
        mem.set(MEM_HOME=mem.folder / f"home{number}")
        assert "mem doctor" in json.loads(mem("hook", "claude", stdin=event))["systemMessage"]
        assert mem("hook", "claude", stdin=event) == mem.err == ""


def test_an_unknown_event_or_host_blocks_nothing(mem, claude):
    assert claude.send("SomeNewEvent") == {} and "SomeNewEvent" in mem.err
    assert claude.send("SomeNewEvent") == {} and not mem.err
    assert "claude, codex, gemini" in mem("hook", "cursor")


def test_a_damaged_store_is_told_once_a_session_and_its_rules_still_bind(mem, claude, host_named):
    mem("remember", "--core", "Releases are by hand.", "--never-run", "git push*")
    store_of(mem).write_bytes(b"damaged" * 999)
    assert "--repair" in claude.send(Moment.PROMPT, prompt=QUESTION)["systemMessage"]
    assert claude.send(Moment.PROMPT, prompt=QUESTION) == claude.end_turn() == {}
    assert "--repair" in str(host_named("codex").send(Moment.START))
    assert "deny" in str(claude.send(Moment.BEFORE_CALL, tool_name="Bash", tool_input={"command": "git push"}))


def test_a_locked_store_is_told_and_loses_nothing(mem, claude, monkeypatch):
    monkeypatch.setattr("memory.hosts.session.LOCK_SECONDS", 0.01)
    claude.prompt(FACT)
    with closing(sqlite3.connect(store_of(mem))) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "Another process" in claude.end_turn()["systemMessage"]
    claude.send(Moment.SESSION_END)
    assert mem.recalled("tuskmover") == [FACT]


def test_an_encrypted_store_works_with_its_key_and_asks_for_it_without(mem, claude, monkeypatch):
    monkeypatch.setattr("memory.home.encryption_key._check_of", lambda key, _: f"of {key}")  # It is slow on purpose.
    mem("remember", "--core", "Releases are by hand.", "--never-run", "git push*")
    mem.set(MEM_KEY="sesame")
    mem("encrypt")
    push = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    assert "deny" in str(claude.send(Moment.BEFORE_CALL, **push))
    mem.set(MEM_KEY=None)
    assert "MEM_KEY" in claude.send(Moment.BEFORE_CALL, **push)["systemMessage"]


def test_a_mem_that_the_agents_shell_started_takes_in_nothing(mem, claude):
    claude.write("user", FACT)
    mem.set(MEM_AGENT_SHELL=1)
    assert "Only the user" in claude.end_turn()["systemMessage"]
    assert mem.recalled("tuskmover") == []


def run_hook(mem, event, **variables):
    given = json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": str(mem.repo)})
    options = {"input": given, "env": os.environ | variables, "text": True, "timeout": 60}
    return subprocess.run([COMMAND, "hook", "claude"], capture_output=True, check=True, **options)


def test_a_hook_that_has_to_wait_ends_by_itself(mem):
    mem("sessions")
    with locked(mem.home / "open.lock"):
        assert run_hook(mem, "SessionEnd").stdout == ""


def test_a_calls_hook_loads_no_library_of_the_command_line(mem):
    lines = run_hook(mem, "PreToolUse", PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert loaded & {"agent.hosts.rules", "memory.api", "typer", "rich", "pydantic", "numpy"} == {"agent.hosts.rules"}
