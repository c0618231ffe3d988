"""What the assistants' formats have in common. Any field of a row may be missing, or of another type."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from memory.importers.record import Record
from memory.text import echo
from memory.text.reader import Row
from memory.text.shorten import head_and_tail
from memory.types import Role

RESULT_LIMIT = 1_000_000
PATH_ARGUMENTS = ("file_path", "path", "absolute_path", "notebook_path", "filename")
PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
OPEN_CALLS = 1000
HOOK_CONTEXT = "hook_context"
"""The tag in which Gemini CLI adds what a hook said to a prompt or a result."""
SPEAKERS = {"user": Role.USER, "assistant": Role.ASSISTANT}


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Row]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def blocks(content: object) -> list[Row]:
    """A message's content as a list of blocks, whether it is a string, one block or several."""
    items = content if isinstance(content, list) else [content]
    return objects([{"type": "text", "text": item} if isinstance(item, str) else item for item in items])


def text_of(content: object) -> str:
    return "\n".join(filter(None, (string(block.get("text")) for block in blocks(content))))


def output_text(output: object) -> str:
    """A tool's output as text, which for structured output is its JSON."""
    return text_of(output) or (json.dumps(output, ensure_ascii=False) if output else "")


def decoded(value: object) -> object:
    """Some formats keep a JSON object inside a string."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except (ValueError, RecursionError):
        return value


def without(text: str, *tags: str) -> str:
    """Drop each `<tag>…</tag>` span. One that is never closed is just somebody talking about the tag.

    A tag that has attributes is given with a space after its name.
    """
    for tag in tags:
        opening, closing = f"<{tag}" if tag.endswith(" ") else f"<{tag}>", f"</{tag.rstrip()}>"
        kept, at = [], 0
        while (start := text.find(opening, at)) >= 0 and (end := text.find(closing, start)) >= 0:
            kept.append(text[at:start])
            at = end + len(closing)
        text = "".join(kept) + text[at:]
    return text


def said(base: Record, role: Role, *texts: str, first_read: Iterable[str] = ()) -> Record:
    """`first_read` has the texts that the first release took from the same message."""
    return replace(
        base, role=role, text=_joined(without(text, echo.TAG) for text in texts), key_text=_joined(first_read)
    )


class Calls:
    """Makes records of tool calls, and of their results, which most formats don't name the tool for.

    What memory itself said is left out, so that nothing is learned from a copy, and a forget has none to chase.
    """

    def __init__(self) -> None:
        self._tools: dict[str, tuple[str, bool]] = {}
        """By call id: the tool's name, and whether the answer is memory's."""

    def call(self, base: Record, id: object, tool: object, arguments: object, namespace: object = None) -> Record:
        name, named = string(tool) or "tool", _named(decoded(arguments))
        full_name = "__".join(filter(None, (string(namespace), name)))
        command = string(named.get("command") or named.get("cmd"))
        self._tools[string(id)] = name, bool(echo.asks_memory(full_name, command))
        if len(self._tools) > OPEN_CALLS:
            del self._tools[next(iter(self._tools))]
        if echo.OWN_TOOL.fullmatch(full_name):
            return replace(base, text="")
        try:
            text = json.dumps({key: _cut(value) for key, value in named.items()}, ensure_ascii=False)
        except RecursionError:
            text = "{}"
        files = tuple(_paths(named))
        return replace(base, role=Role.CALL, tool=name, text=text, files=files, mark=f"{base.mark} {string(id)}")

    def result(self, base: Record, id: object, text: str) -> Record:
        tool, is_memory = self._tools.get(string(id), ("tool", False))
        own = "" if is_memory else echo.QUOTED_HIT.sub("", without(text, echo.TAG, HOOK_CONTEXT))
        kept, whole = (head_and_tail(each.strip("\n"), RESULT_LIMIT) for each in (own, text))
        return replace(base, role=Role.RESULT, tool=tool, text=kept, key_text=whole, mark=f"{base.mark} {string(id)}")


def _joined(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, texts)))


def _named(arguments: object) -> Row:
    if isinstance(arguments, dict):
        return arguments
    return {"input": arguments} if arguments else {}


def _cut(value: object) -> object:
    return head_and_tail(value, RESULT_LIMIT) if isinstance(value, str) else value


def _paths(arguments: Row) -> Iterator[str]:
    yield from filter(None, (string(arguments.get(name)) for name in PATH_ARGUMENTS))
    yield from PATCHED_FILE.findall(string(arguments.get("input")))
