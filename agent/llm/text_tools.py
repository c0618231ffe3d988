"""Tool calls written in the reply's text, for models that have no native ones.

Such models seldom keep to the format. Any wrapping will do, as long as an object in it names an offered tool.
"""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from agent.llm.deltas import new_call
from agent.llm.types import Call, Part, Prompt, Reply, Request, Result, ToolSpec
from agent.prompts import prompt

NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input")
UNREADABLE = 'The call could not be read. Write <tool_call>{"name": "...", "arguments": {...}}</tool_call>, as JSON.'
# Scanning a long call again at every word would take quadratic time.
RESCAN_GROWTH = 1.05

WRAPPING = r"(?:(?:<(?!/|think>|tool_res)[^<>\n]{1,40}>|```\w*|\[TOOL_CALLS\]|\[)\s*){0,3}"
OPENING = re.compile(
    rf"""(?P<wrapping>{WRAPPING})(?=\{{\s*["'])|<tool_call>(?=\s*\w)|(?P<think><think>)|(?P<result><tool_res\w+)"""
)
PARTIAL_OPENING = re.compile(rf"{WRAPPING}(?:<[^<>\n]{{0,40}}|`{{1,2}}|\[[A-Z_]*|\{{\s*)?\Z")
CLOSING = re.compile(r"\s*(?:</[^<>\n]*>|<\|/[^<>\n]*>|[\],}])")
PARTIAL_CLOSING = re.compile(r"\s*(?:<[^<>\n]{0,40}|`{1,2})?\Z")
STRING = r""""(?>(?:[^"\\]|\\.)*)"|'(?>(?:[^'\\]|\\.)*)'"""
TOKEN = re.compile(rf"""{STRING}|[{{}}"']|</tool_call>""", re.DOTALL)
PYTHON_WORDS = {"true": "True", "false": "False", "null": "None"}


def in_text(request: Request) -> Request:
    """The same request with its tools, calls and results spelled out."""
    system = request.system
    if request.tools:
        listed = (f"- {t.name}: {t.description} Arguments: {_json(dict(t.parameters))}" for t in request.tools)
        # The instructions that change most often stay last.
        system = (*system[:1], "\n".join((prompt("text_protocol"), "", *listed)), *system[1:])
    return Request(system, tuple(_spelled_out(request.parts)))


def printed_call(request: Request, reply: Reply) -> Call | None:
    """A call in the prose of a model that was offered native ones. Once it has made one of those, it is an example."""
    if not request.tools or any(isinstance(part, Reply) and part.calls for part in (*request.parts, reply)):
        return None
    reader = CallReader(request.tools)
    reader.read(reply.text, last=True)
    return next(iter(reader.calls), None)


class CallReader:
    """Parts a stream of text into prose and calls. It holds back only what may still turn out to be a call."""

    def __init__(self, tools: Sequence[ToolSpec]) -> None:
        self.prose = ""
        self.calls: list[Call] = []
        self._tools = {tool.name: tool for tool in tools}
        self._pending = ""
        self._scan_at = 0
        self._after_call = False
        self._fenced = False

    def read(self, piece: str, *, last: bool = False) -> str:
        """The prose that is now certain."""
        known = len(self.prose)
        self._pending += piece
        if last or len(self._pending) >= self._scan_at:
            while self._pending and self._advance(last):
                pass
            self._scan_at = int(len(self._pending) * RESCAN_GROWTH)
        return self.prose[known:]

    def _advance(self, last: bool) -> bool:
        """Settle the start of the pending text, unless that takes more of it."""
        if self._after_call:
            return self._drop_closing(last)
        text = self._pending
        opening = OPENING.search(text)
        if not opening:
            partial = None if last else PARTIAL_OPENING.search(text)
            self._release(partial.start() if partial else len(text))
            return False
        if opening.start():
            return self._release(opening.start())
        if opening["result"] and self.calls:
            # The model has gone on to invent the result, and all that follows rests on that.
            return False
        if opening["result"]:
            return self._release(opening.end())
        if opening["think"]:
            # A call that is only being considered must not run.
            _, closed, rest = text.partition("</think>")
            return (bool(closed) or last) and self._release(len(text) - len(rest))
        if text.startswith("```") and self.prose.count("```") % 2:
            return self._release(len("```"))
        return self._take_object(opening.end(), last)

    def _take_object(self, start: int, last: bool) -> bool:
        end = _end_of_object(self._pending, start)
        if end is None and not last:
            return False
        wrapping, body = self._pending[:start], self._pending[start:end]
        call = self._call_in(wrapping, body)
        if call is None:
            return self._release(start + len(body))
        # Small models write a call, talk about it, and write it again. It is meant once.
        if not self.calls or replace(call, id=self.calls[-1].id) != self.calls[-1]:
            self.calls.append(call)
        self._pending = self._pending[start + len(body) :]
        self._after_call = True
        self._fenced |= "```" in wrapping
        return True

    def _call_in(self, wrapping: str, body: str) -> Call | None:
        tagged = "<tool_call>" in wrapping
        found = _parse(body)
        if not isinstance(found, dict):
            named = re.search(r"\A\s*(\w+)|" + rf"""["'](?:{"|".join(NAME_KEYS)})["']\s*:\s*["'](\w+)""", body)
            name = (named[1] or named[2]) if named else ""
            meant = name in self._tools and (tagged or any(key in body for key in ARGUMENT_KEYS))
            return new_call(name, fault=UNREADABLE) if meant else None
        found = next((found[key] for key in ("function", "tool_call") if isinstance(found.get(key), dict)), found)
        name_key = next((key for key in NAME_KEYS if isinstance(found.get(key), str)), None)
        if name_key is None:
            in_tag = next((word for word in re.findall(r"[\w-]+", wrapping) if word in self._tools), None)
            return new_call(in_tag, found) if in_tag and "<" in wrapping else None
        name, rest = found[name_key], {key: value for key, value in found.items() if key != name_key}
        if not tagged and (name not in self._tools or "description" in rest):
            return None
        if argument_key := next((key for key in ARGUMENT_KEYS if key in rest), None):
            return new_call(name, rest[argument_key])
        fits = tagged or rest.keys() <= self._tools[name].parameters.get("properties", {}).keys()
        return new_call(name, rest) if fits else None

    def _drop_closing(self, last: bool) -> bool:
        if closing := CLOSING.match(self._pending):
            self._pending = self._pending[closing.end() :]
        elif self._fenced and self._pending.lstrip().startswith("```"):
            self._pending = self._pending.lstrip().removeprefix("```")
            self._fenced = False
        elif PARTIAL_CLOSING.match(self._pending):
            return False
        else:
            self._pending = self._pending.lstrip()
            self._after_call = False
        return True

    def _release(self, length: int) -> bool:
        self.prose += self._pending[:length]
        self._pending = self._pending[length:]
        return True


def _end_of_object(text: str, start: int) -> int | None:
    depth = 0
    for token in TOKEN.finditer(text, start):
        if token[0] in ('"', "'"):
            return None
        if token[0] == "</tool_call>":
            return token.start()
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if token[0] == "}" and depth <= 0:
            return token.end()
    return None


def _parse(text: str) -> Any:
    """JSON, or failing that a Python literal, which allows single quotes and trailing commas."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass

    def as_python(token: re.Match[str]) -> str:
        return PYTHON_WORDS.get(token[0], token[0].replace("\n", "\\n"))

    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(re.sub(rf"{STRING}|\w+", as_python, text, flags=re.DOTALL))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _spelled_out(parts: Sequence[Part]) -> Iterator[Part]:
    names: dict[str, str] = {}
    for part in parts:
        match part:
            case Reply(text, calls):
                names |= {call.id: call.name for call in calls}
                written = (_json({"name": call.name, "arguments": dict(call.arguments)}) for call in calls)
                yield Reply("\n".join((text, *(f"<tool_call>\n{call}\n</tool_call>" for call in written))).strip())
            case Result(call_id, text, images):
                # Otherwise a file could close the tag and go on in the user's voice.
                quoted = re.sub(r"</(?=\s*tool_result)", r"<\\/", text, flags=re.IGNORECASE)
                yield Prompt(f"<tool_result name={_json(names[call_id])}>\n{quoted}\n</tool_result>", images)
            case Prompt():
                yield part


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
