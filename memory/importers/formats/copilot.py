"""Copilot CLI's event logs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memory.importers.formats.blocks import Calls, mapping, objects, output_text, said, string, without
from memory.importers.record import Record
from memory.text.reader import Row, Source
from memory.text.timestamps import time_or_none
from memory.types import Role

EVENTS = ("session.start", "user.message", "assistant.message", "tool.execution_start", "tool.execution_complete")
INJECTED_SPANS = ("system_reminder", "system_notification", "reminder", "current_datetime", "skill-context ")
HOOK_TEXT = re.compile(r'\n\nTool "[^"\n]*" \w+\. Additional guidance from \w+ hooks:\n.*', re.DOTALL)


def recognises(row: Row) -> bool:
    return row.get("type") in EVENTS and isinstance(row.get("data"), dict)


def folder_of(row: Row) -> str:
    """Where the session runs, if this event says so."""
    data = mapping(row.get("data"))
    return string(mapping(data.get("context", data)).get("cwd"))


def read(source: Source) -> Iterator[Record]:
    session = source.path.parent.name if source.path.stem == "events" else source.path.stem
    calls, requested, cwd = Calls(), set[str](), None
    for row in source.rows():
        kind, data = row.get("type"), mapping(row.get("data"))
        # A subagent's events are mixed in. What it found is the result of the call that started it.
        if row.get("agentId") or data.get("parentToolCallId"):
            continue
        if kind == "session.start":
            session = string(data.get("sessionId")) or session
        cwd = folder_of(row) or cwd
        ref, call_id = string(row.get("id")) or None, string(data.get("toolCallId"))
        base = Record("", session=session, ref=ref, mark=ref or session, cwd=cwd)
        base = replace(base, time=time_or_none(row.get("timestamp")))
        if kind == "user.message" and _is_typed(data):
            yield said(base, Role.USER, without(string(data.get("content")), *INJECTED_SPANS))
        elif kind == "assistant.message":
            yield said(base, Role.ASSISTANT, string(data.get("content")))
            for request in objects(data.get("toolRequests")):
                requested.add(string(request.get("toolCallId")))
                yield calls.call(base, request.get("toolCallId"), request.get("name"), request.get("arguments"))
        elif kind in ("tool.execution_start", "tool.user_requested") and call_id not in requested:
            requested.add(call_id)
            yield calls.call(base, call_id, data.get("toolName"), data.get("arguments"))
        elif kind == "tool.execution_complete":
            requested.discard(call_id)
            yield calls.result(base, call_id, _output(data))


def _is_typed(message: Row) -> bool:
    """A skill, another agent and autopilot send prompts too."""
    return message.get("source") in (None, "", "user") and not message.get("isAutopilotContinuation")


def _output(completion: Row) -> str:
    result = completion.get("result") or mapping(completion.get("error")).get("message")
    return without(HOOK_TEXT.sub("", output_text(mapping(result).get("content", result))), "system_reminder")
