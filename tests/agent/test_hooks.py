from dataclasses import replace

import pytest

from agent.context.instructions import Instructions
from agent.context.paging import Pager
from agent.events import Effect, Finished, ToolFinished, ToolOutput, ToolStarted
from agent.hooks.base import LoopHooks
from agent.loop import Agent
from agent.tool import Output, ToolError, tool
from agent.workspace.permissions import Choice, Mode, Permissions
from memory import Origin, Role
from tests.conversations import ScriptedModel, call
from tests.workspaces import User


def careless(effect):
    @tool(effect)
    def touch(ran: list, name: str) -> Output:
        """It never asks."""
        ran.append(name)
        return Output("Touched.")

    return touch


@pytest.fixture
def play(start):
    def play(script, tools, hooks=lambda journal: (), allow=Mode.ALL, ask=None):
        journal, model = start().journal, ScriptedModel()
        journal.add(Role.USER, "go", Origin.USER)
        pager, permissions = Pager(journal, model), Permissions(allow, None, ask)
        agent = Agent(model, journal, pager, lambda: Instructions(("Hi.",), [0, 0]), tools, permissions, hooks(journal))
        model.play(agent.run(), script)
        return model

    return play


@pytest.mark.parametrize("effect", [Effect.EDIT, Effect.EXECUTE, Effect.EXTERNAL])
@pytest.mark.parametrize("allow", [Mode.ASK, Mode.EDITS, Mode.NOTHING])
def test_a_tool_that_forgets_to_ask_does_not_run(play, effect, allow):
    ran = []
    model = play([call("touch", name="x"), "Done."], [careless(effect).bound(ran)], allow=allow)
    assert not ran
    assert model.requests[1].parts[-1].text.startswith("Refused")


def test_a_question_names_its_call(play):
    ran, user, touch = [], User(Choice.ONCE), call("touch", name="x")
    play([touch, "Done."], [careless(Effect.EDIT).bound(ran)], allow=Mode.ASK, ask=user)
    assert (ran, user.questions[0].call_id) == (["x"], touch.id)


def test_hooks_can_refuse_a_call_change_a_result_and_keep_a_turn_going(play):
    class Strict(LoopHooks):
        def __init__(self, journal):
            self.journal = journal

        def before_call(self, tool, call):
            if call.arguments["name"] == "secret":
                raise ToolError("Not that one.")

        def after_call(self, call, output):
            return replace(output, text=output.text.upper())

        def before_finish(self, reply):
            yield from ()
            return reply.text == "Early." and bool(self.journal.add(Role.NOTE, "Go on.", Origin.INFERRED))

    ran, step = [], [call("touch", name="secret"), call("touch", name="open")]
    model = play([step, "Early.", "Done."], [careless(Effect.READ).bound(ran)], lambda journal: [Strict(journal)])
    assert ran == ["open"]
    assert [part.text for part in model.requests[-1].parts[2:]] == ["NOT THAT ONE.", "TOUCHED.", "Early.", "Go on."]
    assert [event.answer for event in model.events if isinstance(event, Finished)] == ["Done."]


def test_every_event_of_a_call_has_its_id(start):
    chat, calls = start(), [call("shell", command=f"echo {word}") for word in ("one", "two")]
    chat.turn("go", calls, "Done.")
    for kind in (ToolStarted, ToolOutput, ToolFinished):
        assert [event.call_id for event in chat.events(kind)] == [each.id for each in calls]
