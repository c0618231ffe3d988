"""The sample also goes through the tests that all transcripts share."""

from memory.importers.discovery import discover
from tests.memory.importers.library import SAMPLES, jsonl, write

SAMPLE = (SAMPLES / "copilot.jsonl").read_text()


def event(id, kind, **data):
    return {"type": kind, "id": id, "data": data}


def test_a_log_that_grew_adds_only_what_is_new(library):
    library.add(SAMPLE, "events.jsonl")
    more = jsonl(
        event("f1", "tool.user_requested", toolCallId="c1", toolName="bash", arguments={"command": "ls x"}),
        event("f2", "tool.execution_start", toolCallId="c1", toolName="bash", arguments={"command": "ls x"}),
        event("f3", "tool.execution_complete", toolCallId="c1", success=False, error={"message": "No such file"}),
    )
    assert library.add(SAMPLE + more, "events.jsonl").imported == 2
    assert library.dialogue[-2:] == [("call", '{"command": "ls x"}'), ("result", "No such file")]


def test_only_this_repositorys_sessions_are_found(repo, tmp_path):
    state = tmp_path / "home/.copilot/session-state"
    write(state / "two/events.jsonl", SAMPLE)
    ours = {write(state / name, SAMPLE.replace("/old/shop", str(repo))) for name in ("one/events.jsonl", "old.jsonl")}
    for environ in ({"HOME": str(tmp_path / "home")}, {"COPILOT_HOME": str(state.parent)}):
        assert {item.path for item in discover(repo, environ)} == ours
