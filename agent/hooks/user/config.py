"""Reading hooks from the user's files and the repository's."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from agent.context.json_fields import field_of, read_json
from memory.errors import InputError
from memory.home.location import Place
from memory.text.encoding import storable

FILE_NAME = "hooks.json"
REPOSITORY_FILES = (".claude/settings.json", ".claude/settings.local.json")
DEFAULT_SECONDS = 600
PROMPT_SECONDS = 30
NAME_LIST = re.compile(r"[\w\- ,|]+", re.ASCII)
CONDITION = re.compile(r"(?P<tool>[\w-]+)(\((?P<pattern>.*)\))?", re.DOTALL)
MEM_HOOK = re.compile(r"""(^|[\s/'"])mem(_assistant)?['"]?\s+hook\s""")
"""`mem hook HOST` makes mem the memory of another agent. In mem it would only repeat what a session does."""


class HookEvent(StrEnum):
    SESSION_START = "SessionStart"
    PROMPT = "UserPromptSubmit"
    BEFORE_TOOL = "PreToolUse"
    AFTER_TOOL = "PostToolUse"
    AFTER_FAILURE = "PostToolUseFailure"
    STOP = "Stop"


@dataclass(frozen=True)
class Hook:
    event: HookEvent
    command: str
    arguments: tuple[str, ...] | None = None
    """With these, `command` is a program, and no shell reads it."""
    matcher: str = ""
    condition: str = ""
    """A permission rule that the call has to fit, such as `Bash(git *)`."""
    seconds: float = DEFAULT_SECONDS
    is_async: bool = False

    def __str__(self) -> str:
        return self.command if self.arguments is None else shlex.join([self.command, *self.arguments])

    def matches(self, name: str) -> bool:
        if self.matcher in ("", "*") or self.event in (HookEvent.PROMPT, HookEvent.STOP):
            return True
        if NAME_LIST.fullmatch(self.matcher):
            return name in re.split("[ ,|]+", self.matcher)
        return bool(re.search(self.matcher, name))


@dataclass
class HookFiles:
    hooks: list[Hook] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    """Notes on the hooks that are valid, but that only other agents run."""
    is_off: bool = False

    @staticmethod
    def read(*paths: Path) -> "HookFiles":
        found = HookFiles()
        for path in paths:
            try:
                found._add(path)
            except InputError as error:
                found.faults.append(f"Skipped the hooks in {path}: {error} Fix the file.")
        if found.is_off:
            found.hooks.clear()
        return found

    def _add(self, path: Path) -> None:
        document = _document(path)
        self.is_off |= document.get("disableAllHooks") is True
        hooks = []
        for event, matcher, entry in _entries(document):
            kind = entry.get("type", "command")
            if event not in tuple(HookEvent) or kind != "command":
                what = f"{event} hooks" if kind == "command" else f"hooks of the type {kind}"
                self.unsupported.append(f"mem does not run {what}, which {path} has.")
            elif not MEM_HOOK.search(str(hook := _hook_of(HookEvent(event), matcher, entry))):
                hooks.append(hook)
        self.hooks += hooks


def of_user(place: Place) -> HookFiles:
    return HookFiles.read(place.home / FILE_NAME, place.store / FILE_NAME)


def of_repository(root: Path) -> HookFiles:
    return HookFiles.read(*(root / name for name in REPOSITORY_FILES))


def _document(path: Path) -> dict[str, Any]:
    document = read_json(path) if path.is_file() else {}
    if not isinstance(document, dict) or any(event in document for event in HookEvent):
        raise InputError('it should look like {"hooks": {"Stop": []}}.')
    return document


def _entries(document: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    events = field_of(document, "hooks", dict)
    for event in events:
        for group in _objects(events, event):
            if "hooks" not in group:
                raise InputError(f'each entry of "{event}" needs a list "hooks".')
            yield from ((event, field_of(group, "matcher", str), entry) for entry in _objects(group, "hooks"))


def _hook_of(event: HookEvent, matcher: str, entry: dict[str, Any]) -> Hook:
    seconds = entry.get("timeout") or (PROMPT_SECONDS if event is HookEvent.PROMPT else DEFAULT_SECONDS)
    arguments = tuple(map(str, field_of(entry, "args", list))) if "args" in entry else None
    command, condition = field_of(entry, "command", str), field_of(entry, "if", str).strip()
    hook = Hook(event, command, arguments, matcher.strip(), condition, seconds, entry.get("async") is True)
    if not command.strip() or storable(str(hook)) != str(hook):
        raise InputError(f'a {event} hook has no "command" that can be run.')
    if not (isinstance(seconds, int | float) and seconds > 0):
        raise InputError('"timeout" should be a number of seconds.')
    if condition and not CONDITION.fullmatch(condition):
        raise InputError('"if" should look like "Bash(git *)".')
    try:
        hook.matches("")
    except re.error as error:
        raise InputError(f"the matcher {matcher!r} is no regular expression ({error}).") from error
    return hook


def _objects(table: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items: list[Any] = field_of(table, key, list)
    if not all(isinstance(item, dict) for item in items):
        raise InputError(f'"{key}" should be a list of objects.')
    return items
