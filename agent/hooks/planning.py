"""Plan mode: the model is told of it, and its to-do list is the plan that the user accepts."""

from collections.abc import Iterator
from dataclasses import dataclass

from agent.context.builder import in_view
from agent.events import Effect, Event
from agent.hooks.base import LoopHooks
from agent.llm.types import Call
from agent.prompts import prompt
from agent.tool import Tool, ToolError
from agent.workspace.permissions import Mode, Permissions
from memory import Origin, Role
from memory.sessions.journal import Journal


@dataclass
class Planning(LoopHooks):
    """The mode is told in a note and the tools stay the same, so that a switch does not spoil the provider's cache."""

    journal: Journal
    permissions: Permissions

    def before_reply(self) -> Iterator[Event]:
        on, off = prompt("plan"), prompt("plan_ended")
        told = [m.text for m in in_view(self.journal.unpaged) if m.role is Role.NOTE and m.text in (on, off)]
        if (now := on if self.permissions.mode is Mode.PLAN else off) != (told[-1] if told else off):
            self.journal.add(Role.NOTE, now, Origin.INFERRED)
        yield from ()

    def before_call(self, tool: Tool, call: Call) -> None:
        if self.permissions.mode is not Mode.PLAN or tool.effect not in (Effect.REMEMBER, Effect.FORGET):
            return
        if call.name != "todo":
            raise ToolError("Refused: plan mode changes nothing, memory included. Do this once the plan is accepted.")
        steps = [item.text for item in tool.parse(call.arguments)["items"] if item.status != "done"]
        if not steps:
            raise ToolError("In plan mode this list is your plan, so it needs the steps that are still to do.")
        self.permissions.require_plan("\n".join(f"{n}. {step}" for n, step in enumerate(steps, 1)), call.id)
