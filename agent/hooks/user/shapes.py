"""mem's tool calls under Claude Code's names and in its shapes, which users' scripts expect, and back."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from agent.hooks.user.config import CONDITION
from agent.llm.types import Call
from agent.tool import Output
from memory.core.matching import forbids_editing, forbids_running
from memory.core.rules import Rule

PATHS = ("file_path", "path")


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Argument:
    """How Claude Code spells one of mem's arguments."""

    name: str
    to_theirs: Callable[[Any], Any] = _same
    to_ours: Callable[[Any], Any] = _same


@dataclass(frozen=True)
class Shape:
    name: str
    arguments: Mapping[str, Argument] = field(default_factory=dict)
    """Those that differ. The others pass as they are."""


def _their_todos(items: list[dict[str, str]]) -> list[dict[str, str]]:
    statuses = (item.get("status", "pending").replace("done", "completed") for item in items)
    return [
        {"content": item["text"], "status": status, "activeForm": item["text"]}
        for item, status in zip(items, statuses, strict=True)
    ]


def _our_todos(todos: list[dict[str, str]]) -> list[dict[str, str]]:
    return [{"text": todo["content"], "status": todo["status"].replace("completed", "done")} for todo in todos]


FILE = {"path": Argument("file_path")}
SHAPES = {
    "shell": Shape(
        "Bash",
        {
            "timeout": Argument("timeout", lambda seconds: round(float(seconds) * 1000), lambda ms: ms / 1000),
            "background": Argument("run_in_background"),
            "unsandboxed": Argument("dangerouslyDisableSandbox"),
        },
    ),
    "read_file": Shape("Read", FILE),
    "write_file": Shape("Write", FILE),
    "edit_file": Shape(
        "Edit", FILE | {"old": Argument("old_string"), "new": Argument("new_string"), "all": Argument("replace_all")}
    ),
    "grep": Shape(
        "Grep",
        {
            "ignore_case": Argument("-i"),
            "files_only": Argument(
                "output_mode", lambda only: "files_with_matches" if only else "content", lambda mode: mode != "content"
            ),
        },
    ),
    "glob": Shape("Glob"),
    "web_fetch": Shape("WebFetch"),
    "task": Shape("Task", {"agent": Argument("subagent_type")}),
    "todo": Shape("TodoWrite", {"items": Argument("todos", _their_todos, _our_todos)}),
}


def name_of(tool: str) -> str:
    """A tool that Claude Code lacks keeps its own name."""
    if tool in SHAPES:
        return SHAPES[tool].name
    return f"mcp__{tool}" if "__" in tool else tool


def input_of(call: Call, root: Path) -> dict[str, Any]:
    if call.name not in SHAPES:
        return dict(call.arguments)
    theirs = {}
    for name, value in call.arguments.items():
        argument = SHAPES[call.name].arguments.get(name, Argument(name))
        if value is not None:
            theirs[argument.name] = _absolute(str(value), root) if argument.name in PATHS else argument.to_theirs(value)
    return theirs


def arguments_from(tool: str, theirs: Mapping[str, Any], known: Mapping[str, object]) -> dict[str, Any]:
    """What a hook's `updatedInput` means to mem's tool. What that has no use for, such as `description`, is dropped."""
    if tool not in SHAPES:
        return dict(theirs)
    spellings = {name: SHAPES[tool].arguments.get(name, Argument(name)) for name in known}
    return {name: it.to_ours(theirs[it.name]) for name, it in spellings.items() if theirs.get(it.name) is not None}


def response_of(call: Call, output: Output, root: Path) -> dict[str, Any]:
    if call.name == "shell":
        return {"stdout": _without_status(output), "stderr": "", "interrupted": False}
    path = input_of(call, root).get("file_path") if call.name in SHAPES else None
    return {"success": True, "content": output.text} | ({"filePath": path} if path else {})


def error_of(call: Call, output: Output) -> str:
    if call.name == "shell" and output.summary.startswith("exit "):
        return f"Exit code {output.summary.removeprefix('exit ')}\n{_without_status(output)}".rstrip()
    return output.text


def fits(condition: str, call: Call, root: Path) -> bool:
    """Whether a call fits a permission rule. For a tool with neither a command nor a path, the name is enough."""
    rule, name = CONDITION.fullmatch(condition), name_of(call.name)
    assert rule
    if not (rule["tool"] in (name, name.rpartition("__")[0]) or (rule["tool"], name) == ("Edit", "Write")):
        return False
    pattern, given = rule["pattern"] or "*", input_of(call, root)
    if name == "Bash":
        pattern, command = pattern.replace(":*", " *"), str(given["command"])
        return fnmatchcase(command, pattern) or forbids_running(Rule("", never_run=(pattern,)), command)
    if path := given.get("file_path"):
        glob = pattern.removeprefix(".") if pattern.startswith("./") else pattern
        outside = os.path.expanduser(pattern.replace("//", "/"))  # noqa: PTH111 - a pattern, not a path
        return fnmatchcase(path, outside) or forbids_editing(Rule("", never_edit=(glob,)), os.path.relpath(path, root))
    return True


def _absolute(path: str, root: Path) -> str:
    return os.path.normpath(Path.home() / path[2:] if path.startswith("~/") else root / path)


def _without_status(output: Output) -> str:
    printed, mark, _ = output.text.rpartition(f"[{output.summary}")
    return printed.removesuffix("\n") if mark else output.text
