"""Showing the agent's events in an editor."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from uuid import uuid4

from acp import schema

from agent import events
from agent.events import Effect, Event, Usage
from cli.acp import calls, markdown
from cli.acp.editor import Editor, text_block
from cli.acp.edits import edits_in
from cli.ui.console import counted
from memory import Hit, Status
from memory.sessions.notes import TODO, Item, State

PLAN_STATES: dict[State, Literal["pending", "in_progress", "completed"]] = {
    "pending": "pending",
    "in_progress": "in_progress",
    "done": "completed",
}


@dataclass
class _OpenCall:
    start: schema.ToolCallStart
    is_shown: bool = False
    printed: str = ""


class Reporter:
    def __init__(self, editor: Editor, root: Path) -> None:
        self.usage = Usage()
        self._editor = editor
        self._root = root
        self._open: dict[str, _OpenCall] = {}
        """By the model's ids. Some models use one again and again, so the editor is given others."""

    def show(self, event: Event) -> None:
        match event:
            case events.Text(text=text):
                self._editor.write(text)
            case events.Thinking(text=text):
                self._editor.send(schema.AgentThoughtChunk(content=text_block(text)))
            case events.Replied(usage=usage):
                self.usage += usage
            case events.ToolStarted():
                self._start_call(event)
            case events.ToolOutput():
                self._show_output(event)
            case events.ToolFinished():
                self._finish_call(event)
            case _:
                self._show_aside(event)

    def note(self, text: str) -> None:
        self._editor.say(f"> {markdown.escaped(text.strip())}".replace("\n", "\n> "))

    def show_plan(self, items: Iterable[Item]) -> None:
        entries = [schema.PlanEntry(content=it.text, priority="medium", status=PLAN_STATES[it.status]) for it in items]
        self._editor.send(schema.AgentPlanUpdate(entries=entries))

    def show_recalled(self, hits: tuple[Hit, ...]) -> None:
        stale = sum(hit.status is Status.STALE for hit in hits)
        title = f"Recalled {counted(len(hits), 'memory')}" + (f", {stale} stale" if stale else "")
        content = calls.prose(markdown.listed_hits(hits))
        self._editor.send(
            schema.ToolCallStart(
                tool_call_id=uuid4().hex, title=title, kind="search", status="completed", content=content
            )
        )

    def shown_call(self, call_id: str) -> schema.ToolCallStart | None:
        """An open call as the editor has it. One that was held back is sent now."""
        if (call := self._open.get(call_id)) and not call.is_shown:
            call.is_shown = True
            self._editor.send(call.start)
        return call.start if call else None

    def end_turn(self) -> None:
        """An editor would show the calls of an interrupted turn as running for ever."""
        while self._open:
            _, call = self._open.popitem()
            if call.is_shown:
                self._editor.send(schema.ToolCallProgress(tool_call_id=call.start.tool_call_id, status="failed"))

    def _show_aside(self, event: Event) -> None:
        match event:
            case events.Recalled(hits=hits):
                self.show_recalled(hits)
            case events.Remembered():
                self.note(_described(event))
            case events.Noted(name=name, items=items) if name == TODO:
                self.show_plan(items)
            case events.Noted(name=name, items=items):
                self.note(f"{name}: {'; '.join(item.text for item in items) or 'cleared'}")
            case events.Retrying(reason=reason, attempt=attempt, seconds=seconds):
                self.note(f"{reason}. The reply starts again: retry {attempt} in {seconds:.0f} s.")
            case events.Notice(text=text):
                self.note(text)

    def _start_call(self, event: events.ToolStarted) -> None:
        start = calls.started(uuid4().hex, event.name, event.arguments, event.effect, event.subject, self._root)
        self._open[event.call_id] = _OpenCall(start)
        # A memory write has a line of its own once it is committed, and the to-do list has the plan.
        if event.effect is not Effect.REMEMBER:
            self.shown_call(event.call_id)

    def _show_output(self, event: events.ToolOutput) -> None:
        if event.text and (call := self._open.get(event.call_id)):
            call.printed = (call.printed + event.text)[-calls.LONGEST_OUTPUT :]
            id, content = call.start.tool_call_id, calls.output(call.printed)
            self._editor.send(schema.ToolCallProgress(tool_call_id=id, status="in_progress", content=content))

    def _finish_call(self, event: events.ToolFinished) -> None:
        if event.failed:
            self.shown_call(event.call_id)
        if (call := self._open.pop(event.call_id, None)) and call.is_shown:
            edits = list(edits_in(event.diff, self._root, event.text, is_made=True))
            says_it_all = bool(edits) and call.start.kind == "edit"
            update = schema.ToolCallProgress(
                tool_call_id=call.start.tool_call_id,
                status="failed" if event.failed else "completed",
                content=calls.diffs(edits) + ([] if says_it_all else calls.output(event.text)),
                locations=calls.locations(edits) or None,
            )
            self._editor.send(update)


def _described(write: events.Remembered) -> str:
    id = f" {write.id}" if write.id and write.id not in write.action else ""
    if write.pending:
        return f"Proposed ({write.action}{id}): {write.text}\n/review decides."
    text = f"Memory ({write.action}{id}): {write.text.removeprefix(f'{write.replaced} → ')}"
    if not write.replaced:
        return text
    where = " --global" if "global" in write.action else ""
    back = f"core revert{where}" if write.action.endswith("core") else f"remember --replaces {write.id} TEXT"
    return f'{text}\nIn place of: {write.replaced}\n"mem {back}" takes it back.'
