import json
import threading
from contextlib import closing

import pytest

from agent.cancel import Cancelled, CancelToken
from agent.events import Finished, Retrying, Text, ToolStarted
from agent.launch import Assistant, Launch
from agent.llm.model import LanguageModel, ModelSettings
from memory import Origin, Role
from tests.scripted import Endpoint, call, fail, say, stalled


@pytest.fixture
def endpoint():
    with closing(Endpoint()) as endpoint:
        yield endpoint


@pytest.fixture
def assistant(memory, repo, endpoint):
    model = LanguageModel(ModelSettings("openai/scripted", endpoint.url))
    with closing(Assistant(memory, Launch(allow="all"), repo, lambda: (model, None), pytest.fail)) as assistant:
        yield assistant


def test_a_front_needs_no_terminal(assistant, endpoint):
    endpoint.script.append(say("It subtracts."))
    *_, finished = assistant.turn("What does @calc.py do?")
    assert isinstance(finished, Finished)
    assert "return a - b" in endpoint.requests[0].text


@pytest.mark.parametrize(
    ("answer", "last_event"),
    [
        (stalled(say("I was about to")), Text),
        (fail(429, retry_after=50), Retrying),
        (call("shell", command="sleep 600"), ToolStarted),
        (call("shell", command="exec >&- 2>&-; sleep 600"), ToolStarted),
    ],
    ids=["reply", "pause", "command", "silent command"],
)
def test_another_thread_can_cancel_whatever_a_turn_waits_for(assistant, endpoint, answer, last_event):
    endpoint.script.append(answer)
    token = CancelToken()
    with pytest.raises(Cancelled):
        for event in assistant.turn("go", token):
            if isinstance(event, last_event):
                threading.Timer(0.3, token.cancel).start()
    endpoint.script.append(say())
    list(assistant.turn("go on", CancelToken()))
    assert len(endpoint.requests) == 2
    assert "nterrupted" in endpoint.requests[1].text
    assert not endpoint.refusals


def test_a_new_command_is_found_and_a_broken_file_is_named_once(front, repo):
    for folder in ("commands", "agents"):
        (repo / ".claude" / folder).mkdir(parents=True)
        (repo / ".claude" / folder / "torn.md").write_text("---\nname: torn")
    user = front()
    user.turn("/ship now")
    (repo / ".claude/commands/ship.md").write_text("Ship the walrus.")
    user.assistant.reload_commands()
    user.assistant.switch_to(None)
    assert any("Ship the walrus." in part.text for part in user.turn("/ship now")[0].parts)
    assert len(user.warnings) == 2


def test_a_hook_is_told_how_each_session_started(front, memory, repo):
    groups = [
        {"matcher": source, "hooks": [{"type": "command", "command": f"echo {source} >> sources"}]}
        for source in ("startup", "clear", "resume")
    ]
    (memory.place.home / "hooks.json").write_text(json.dumps({"hooks": {"SessionStart": groups}}))
    user = front()
    first = user.assistant.journal.id
    user.assistant.journal.add(Role.ATTACHMENT, "$ ls\ncalc.py", Origin.OBSERVED)
    for following in (None, first, None):
        user.turn("Hello.")
        user.assistant.switch_to(following)
    assert (repo / "sources").read_text().split() == ["startup", "clear", "resume"]


def test_a_new_skill_is_found_and_a_broken_one_is_named_once(front, repo):
    for name in ("torn", "ship"):
        (repo / ".claude/skills" / name).mkdir(parents=True)
    (repo / ".claude/skills/torn/SKILL.md").write_text("---\nname: torn")
    user = front()
    assert not user.assistant.commands
    (repo / ".claude/skills/ship/SKILL.md").write_text("Ship the walrus.")
    user.assistant.reload_commands()
    assert list(user.assistant.commands) == ["ship"] and len(user.warnings) == 1


def test_a_steered_turn_reports_what_was_recalled_before_the_steering(front, memory):
    fact = memory.remember("The add function is used by the billing service.")
    user = front()
    user.turn("Who uses the add function?", lambda: user.assistant.inbox.put("Be brief.") or "Billing.", "Billing.")
    assert user.model.events[-1].recalled == (fact.id,)
