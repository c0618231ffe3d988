"""The user's hooks before and after each tool call, a subagent's too."""

import json
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from agent.events import Effect, Event, Notice
from agent.hooks.base import LoopHooks, Step
from agent.hooks.user import shapes
from agent.hooks.user.config import HookEvent
from agent.hooks.user.dispatch import Dispatcher, StoppedByHookError, from_a_hook
from agent.hooks.user.running import Verdict
from agent.llm.types import Call
from agent.tool import Output, Tool, ToolError
from agent.workspace.permissions import Question
from memory.system.filestate import Change, FileState, fingerprint
from memory.text.shorten import one_line


@dataclass
class CallHooks(LoopHooks):
    dispatcher: Dispatcher
    _admitted: dict[str, Call] = field(default_factory=dict)
    """Each call that no hook blocked, as it was run."""
    _remarks: dict[str, list[str]] = field(default_factory=dict)
    """What is to follow each call's result."""
    _notices: list[str] = field(default_factory=list)

    @property
    def _halt(self) -> str:
        return next(iter(self.dispatcher.halts), "")

    def revise_call(self, tool: Tool, call: Call) -> Generator[Event, None, Call]:
        if self._halt:
            raise ToolError("Nothing was run: a hook has ended the turn.")
        # Hooks get a call as the tool will take it, where "false" and "30" have become a boolean and a number.
        taken = _as_taken(tool, call)
        hooks = self.dispatcher.for_call(HookEvent.BEFORE_TOOL, taken)
        verdicts = self.dispatcher.fire_for_call(hooks, taken) if hooks else []
        self._hold(HookEvent.BEFORE_TOOL, call, verdicts)
        yield from self._news()
        if objection := "\n".join(it.objection for it in verdicts if it.objection) or self._halt:
            raise ToolError(f"Blocked by a hook of the user's: {objection}")
        if updated := next((it.updated_input for it in reversed(verdicts) if it.updated_input is not None), None):
            call = taken = _as_taken(tool, _updated(tool, call, updated))
            self._remarks[call.id].append(f"[A hook changed the arguments to {one_line(_json(call), 500)}]")
            yield Notice(f"A hook changed this call to: {call.name} {tool.subject_of(call.arguments)}")
        self._settle_permission(tool, call, verdicts)
        self._admitted[call.id] = taken
        return call

    def after_call(self, call: Call, output: Output) -> Output:
        if taken := self._admitted.pop(call.id, None):
            self._report(taken, output)
        if remarks := self._remarks.pop(call.id, None):
            self.dispatcher.journal.expose()
            return replace(output, text="\n".join([output.text, *remarks]))
        return output

    def after_step(self, step: Step) -> Iterator[Event]:
        yield from self._news()
        if self._halt:
            raise StoppedByHookError(f"A hook ended the turn: {self._halt}")

    def _settle_permission(self, tool: Tool, call: Call, verdicts: Sequence[Verdict]) -> None:
        permissions = self.dispatcher.workspace.permissions
        if asking := next((it for it in verdicts if it.permission == "ask"), None):
            if tool.effect in (Effect.EDIT, Effect.EXECUTE):
                permissions.require_writable()
            title = f"A hook asks about this {call.name} call" + (f": {asking.reason}" if asking.reason else "")
            detail = str(call.arguments["command"]) if set(call.arguments) == {"command"} else _json(call, indent=2)
            permissions.always_ask(Question(title, detail, is_diff=False, always=None, call_id=call.id))
        permissions.approved_call = call.id if any(it.permission for it in verdicts) else None

    def _report(self, call: Call, output: Output) -> None:
        event = HookEvent.AFTER_FAILURE if output.failed else HookEvent.AFTER_TOOL
        if not (hooks := self.dispatcher.for_call(event, call)):
            return
        details: dict[str, Any] = {"error": shapes.error_of(call, output), "is_interrupt": False}
        if not output.failed:
            details = {"tool_response": shapes.response_of(call, output, self.dispatcher.workspace.root)}
        before = self._states(output.changed)
        try:
            verdicts = self.dispatcher.fire_for_call(hooks, call, **details)
        finally:
            self._record_rewrites(call, before)
        self._hold(event, call, verdicts)
        self._remarks[call.id] += [from_a_hook(event, it.objection) for it in verdicts if it.objection]

    def _states(self, names: Sequence[str]) -> dict[str, FileState | None]:
        workspace, states = self.dispatcher.workspace, {}
        for name in workspace.undo_log.paths().intersection(names):
            with suppress(OSError):
                states[name] = FileState.of(workspace.root / name)
        return states

    def _record_rewrites(self, call: Call, before: Mapping[str, FileState | None]) -> None:
        """Hooks often format the file that was just edited. Undo would take that for someone else's change."""
        after = self._states(list(before))
        changes = [Change(name, before[name], fingerprint(it)) for name, it in after.items() if it != before[name]]
        if changes:
            self.dispatcher.workspace.undo_log.record(changes, [])
            names = one_line(", ".join(sorted(change.path for change in changes)), 500)
            self._remarks[call.id].append(f"[A hook then changed {names}. Read before you edit again.]")

    def _hold(self, event: HookEvent, call: Call, verdicts: Sequence[Verdict]) -> None:
        self._remarks.setdefault(call.id, []).extend(from_a_hook(event, it.context) for it in verdicts if it.context)
        self._notices += [it.notice for it in verdicts if it.notice]
        self.dispatcher.halts.extend(it.halt for it in verdicts if it.halt)

    def _news(self) -> Iterator[Event]:
        while self._notices:
            yield Notice(self._notices.pop(0))


def _as_taken(tool: Tool, call: Call) -> Call:
    if tool.shape is None:
        return call
    checked = tool.shape.model_construct(**tool.parse(call.arguments))
    given = {name for name, value in call.arguments.items() if value is not None}
    return replace(call, arguments=checked.model_dump(mode="json", include=given))


def _updated(tool: Tool, call: Call, updated: Mapping[str, Any]) -> Call:
    try:
        arguments = shapes.arguments_from(call.name, updated, tool.spec.parameters["properties"])
        # A script that builds the input anew knows nothing of `folder`, and does not mean to move the command.
        kept = {"folder": call.arguments["folder"]} if call.name == "shell" and "folder" in call.arguments else {}
        tool.parse(kept | arguments)
    except (ToolError, TypeError, KeyError, AttributeError) as error:
        raise ToolError(f"Nothing was run: a hook's updatedInput does not fit {call.name}. Tell the user.") from error
    return replace(call, arguments=kept | arguments)


def _json(call: Call, indent: int | None = None) -> str:
    return json.dumps(call.arguments, indent=indent, ensure_ascii=False)
