"""How a tool call looks in an editor."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from acp import schema

from agent.events import Effect
from cli.acp import markdown
from cli.acp.editor import text_block
from cli.acp.edits import Edit
from cli.ui.console import safe
from memory.text.encoding import change_json, storable
from memory.text.shorten import head_and_tail

Content = (
    schema.ContentToolCallContent
    | schema.FileEditToolCallContent
    | schema.TerminalToolCallContent
    | schema.ToolCallContentSession
)

LONGEST_OUTPUT = 8000
KINDS_BY_NAME: dict[str, schema.ToolKind] = {
    "grep": "search",
    "glob": "search",
    "job": "execute",
    "web_fetch": "fetch",
    "task": "think",
}
KINDS: dict[Effect | None, schema.ToolKind] = {
    Effect.READ: "read",
    Effect.EDIT: "edit",
    Effect.EXECUTE: "execute",
    Effect.RECALL: "search",
    Effect.REMEMBER: "think",
    Effect.FORGET: "delete",
}


def started(
    id: str, name: str, arguments: Mapping[str, Any], effect: Effect | None, subject: str, root: Path
) -> schema.ToolCallStart:
    return schema.ToolCallStart(
        tool_call_id=id,
        title=safe(subject if effect is Effect.EXECUTE and subject else f"{name} {subject}".strip()),
        kind=KINDS_BY_NAME.get(name) or KINDS.get(effect, "other"),
        status="in_progress",
        locations=_named_file(arguments, root) if effect in (Effect.READ, Effect.EDIT) else [],
        raw_input=json.loads(change_json(json.dumps(arguments), storable)),
    )


def prose(text: str) -> list[Content]:
    """`text` is Markdown."""
    return [schema.ContentToolCallContent(content=text_block(text))]


def output(text: str) -> list[Content]:
    return prose(markdown.fenced(head_and_tail(text, LONGEST_OUTPUT))) if text.strip() else []


def diffs(edits: Iterable[Edit]) -> list[Content]:
    return [
        schema.FileEditToolCallContent(path=storable(str(edit.path)), old_text=edit.before, new_text=edit.after)
        for edit in edits
    ]


def locations(edits: Iterable[Edit]) -> list[schema.ToolCallLocation]:
    return [schema.ToolCallLocation(path=storable(str(edit.path)), line=edit.line) for edit in edits]


def _named_file(arguments: Mapping[str, Any], root: Path) -> list[schema.ToolCallLocation]:
    path, line = arguments.get("path"), arguments.get("offset")
    if not (isinstance(path, str) and path):
        return []
    place = storable(os.path.normpath(root / os.path.expanduser(storable(path))))  # noqa: PTH111
    return [schema.ToolCallLocation(path=place, line=line if isinstance(line, int) and line > 0 else None)]
