"""Telling the user's hooks of an event."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agent.context.quoting import quote
from agent.hooks.user import shapes
from agent.hooks.user.config import Hook, HookEvent
from agent.hooks.user.running import Verdict, run_hooks
from agent.llm.types import Call
from agent.workspace.paths import Workspace
from agent.workspace.permissions import Mode
from memory import MemError
from memory.sessions.journal import Journal

PERMISSION_MODES = {Mode.EDITS: "acceptEdits", Mode.PLAN: "plan", Mode.ALL: "bypassPermissions"}


class StoppedByHookError(MemError):
    """A hook refused the prompt, or ended the turn."""


@dataclass
class Dispatcher:
    hooks: Callable[[], Sequence[Hook]]
    """Those that count now."""
    journal: Journal
    workspace: Workspace
    is_cleared: bool = False
    """Whether the session took the place of one that the user cleared."""
    caller: Mapping[str, object] = field(default_factory=dict)
    """What hooks are told of the subagent whose call it is."""
    halts: list[str] = field(default_factory=list)
    """Why hooks have ended this turn. A subagent's dispatcher shares the list, so that its parent stops too."""

    def fire(self, event: HookEvent, subject: str = "", /, **details: Any) -> list[Verdict]:
        """`subject` is what a hook's matcher is tried on."""
        return self._run([hook for hook in self._of(event, subject) if not hook.condition], event, details)

    def for_call(self, event: HookEvent, call: Call) -> list[Hook]:
        hooks = self._of(event, shapes.name_of(call.name))
        return [hook for hook in hooks if not hook.condition or shapes.fits(hook.condition, call, self.workspace.root)]

    def fire_for_call(self, hooks: Sequence[Hook], call: Call, /, **details: Any) -> list[Verdict]:
        root = self.workspace.root
        details |= {"tool_name": shapes.name_of(call.name), "tool_input": shapes.input_of(call, root)}
        details["tool_use_id"] = call.id
        if call.name == "shell" and (folder := call.arguments.get("folder")):
            details["cwd"] = os.path.normpath(root / str(folder))
        return self._run(hooks, hooks[0].event, details)

    def _of(self, event: HookEvent, subject: str) -> list[Hook]:
        return [hook for hook in self.hooks() if hook.event is event and hook.matches(subject)]

    def _run(self, hooks: Sequence[Hook], event: HookEvent, details: dict[str, Any]) -> list[Verdict]:
        common = {
            "session_id": self.journal.id,
            # mem keeps no transcript in a file. A script that opens this finds an empty one.
            "transcript_path": os.devnull,
            "cwd": str(self.workspace.root),
            "hook_event_name": event,
            "permission_mode": PERMISSION_MODES.get(self.workspace.permissions.mode, "default"),
            **self.caller,
        }
        return run_hooks(hooks, common | details, self.workspace.root, self.workspace.cancel) if hooks else []


def from_a_hook(event: HookEvent, text: str) -> str:
    """For the model, which must not take a program's output for the user's words."""
    return f"[From a {event} hook, a program that the user set up:]\n{quote(text)}"
