"""Showing an earlier session in an editor that has loaded it."""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from acp import schema

from agent.subagents import task
from agent.toolkit import CODING_TOOLS
from agent.tools.memory import SESSION_TOOLS
from cli.acp import calls, markdown
from cli.acp.editor import Editor, text_block
from cli.acp.edits import Edit
from cli.acp.reporter import Reporter
from memory.types import Message, Role

TOOLS = {tool.spec.name: tool for tool in (*CODING_TOOLS, task, *SESSION_TOOLS)}


def replay(messages: Sequence[Message], editor: Editor, reporter: Reporter, root: Path) -> None:
    results = _results(messages)
    for message in messages:
        if message.role is Role.USER and message.text:
            editor.send(schema.UserMessageChunk(content=text_block(message.text), message_id=message.entry.id))
            if message.shown:
                reporter.show_recalled(message.shown)
        elif message.role is Role.ATTACHMENT and message.text:
            name = markdown.escaped(message.text.partition("\n")[0])
            editor.send(schema.UserMessageChunk(content=text_block(f"\n\n(Attached: {name})")))
            for image in message.images:
                block = schema.ImageContentBlock(data=base64.b64encode(image.data).decode(), mime_type=image.media_type)
                editor.send(schema.UserMessageChunk(content=block))
        elif message.role is Role.ASSISTANT and message.text:
            editor.say(message.text)
        elif message.role is Role.CALL and message.call_id:
            editor.send(_call(message, results.get(message.seq), root))


def _results(messages: Sequence[Message]) -> dict[int, Message]:
    """By the seq of their calls. A model may use an id more than once."""
    latest: dict[str | None, int] = {}
    results = {}
    for message in messages:
        if message.role is Role.CALL:
            latest[message.call_id] = message.seq
        elif message.role is Role.RESULT and message.call_id in latest:
            results[latest[message.call_id]] = message
    return results


def _call(call: Message, result: Message | None, root: Path) -> schema.ToolCallStart:
    name, arguments = call.entry.tool or "", _arguments(call.text)
    effect, subject = (tool.effect, tool.subject_of(arguments)) if (tool := TOOLS.get(name)) else (None, "")
    shown = calls.started(call.entry.id, name, arguments, effect, subject, root)
    shown.status = "completed" if result and not result.failed else "failed"
    shown.content = calls.output(result.text if result else "")
    if shown.kind == "edit" and shown.status == "completed" and shown.locations:
        # The journal keeps no diff, so the editor gets what the model wrote.
        old, new = arguments.get("old"), arguments.get("new", arguments.get("content"))
        if isinstance(new, str) and isinstance(old, str | None):
            shown.content = calls.diffs([Edit(Path(shown.locations[0].path), old, new, line=1)])
    return shown


def _arguments(text: str) -> dict[str, Any]:
    """A forget may have taken some or all of them."""
    with suppress(ValueError):
        if isinstance(arguments := json.loads(text), dict):
            return arguments
    return {}
