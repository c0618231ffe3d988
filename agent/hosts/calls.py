"""What a host's tool call runs, reads and edits, whatever that host calls its tools and their arguments."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from agent.hosts.protocol import HostEvent, string
from memory.text.echo import asks_memory
from memory.text.encoding import decode

PATH_ARGUMENTS = ("file_path", "notebook_path", "absolute_path", "path")
PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)
PATCH_COMMAND = re.compile(r"\bapply_?patch\b")
PRINTERS = ("cat", "sed", "nl", "head", "tail", "bat")
SED_RANGE = re.compile(r"(\d{1,9}),(\d{1,9})p")
OUTPUT_FIELDS = ("stdout", "stderr", "output", "llmContent", "content", "text")
DEFAULT_PAGE = 2000
MOST_FILES = 6
LARGEST_FILE = 2_000_000


class HostCall(NamedTuple):
    event: HostEvent
    tool: str
    arguments: Mapping[str, Any]

    @staticmethod
    def of(event: HostEvent) -> "HostCall":
        arguments = event.fields.get("tool_input")
        return HostCall(event, event.text("tool_name"), arguments if isinstance(arguments, dict) else {})

    @property
    def command(self) -> str:
        return self._text("command") if self.tool == self.event.host.shell else ""

    @property
    def folder(self) -> Path:
        """Where its relative paths start."""
        return Path(os.path.realpath(self.event.cwd / self._text("dir_path")))

    @property
    def asked_of_memory(self) -> str | None:
        """The name of mem's own tool or subcommand, if it is one."""
        return asks_memory(self.tool, self.command)

    @property
    def edited(self) -> list[str]:
        if self.tool in self.event.host.editors:
            return [*self._paths(), *PATCHED_FILE.findall(self._text("command"))]
        return PATCHED_FILE.findall(self.command) if PATCH_COMMAND.search(self.command) else []

    @property
    def output(self) -> str:
        return "\n".join(_texts([self.event.fields.get("tool_response"), self.event.fields.get("error")]))

    def seen(self, root: Path) -> dict[str, range | None]:
        """The repository's files that it read or changed, each with the lines if it was only some."""
        if self.tool in self.event.host.readers:
            named = dict.fromkeys(self._paths(), self._page())
        else:
            named = {path: self._changed_lines(path) for path in self.edited} or dict(_printed_by(self.command))
        files = ((Path(os.path.realpath(self.folder / path)), lines) for path, lines in named.items())
        own = [(file, lines) for file, lines in files if file.is_relative_to(root) and os.path.isfile(file)]  # noqa: PTH113
        return {file.relative_to(root).as_posix(): lines for file, lines in own[:MOST_FILES]}

    def _text(self, name: str) -> str:
        return string(self.arguments.get(name))

    def _number(self, name: str) -> int:
        value = self.arguments.get(name)
        return max(value, 0) if isinstance(value, int) else 0

    def _paths(self) -> list[str]:
        return list(filter(None, map(self._text, PATH_ARGUMENTS)))

    def _page(self) -> range | None:
        first = self._number("offset") or self._number("start_line")
        count = self._number("limit") or max(self._number("end_line") - max(first, 1) + 1, 0)
        return range(first or 1, (first or 1) + min(count or DEFAULT_PAGE, DEFAULT_PAGE)) if first or count else None

    def _changed_lines(self, path: str) -> range | None:
        new, file = self._text("new_string"), self.folder / path
        with suppress(OSError):
            if new.strip() and file.is_file() and file.stat().st_size <= LARGEST_FILE:
                before, found, _ = decode(file.read_bytes()).partition(new)
                first = before.count("\n") + 1
                return range(first, first + new.count("\n") + 1) if found else None
        return None


def _printed_by(command: str) -> Iterator[tuple[str, range | None]]:
    """Codex has no tool for reading, and other agents often use the shell for it too."""
    if not any(program in command for program in PRINTERS):
        return
    from agent.workspace.command_rules import split

    folder, commands = Path(), split(command) or []
    for (program, *words), following in zip(commands, [*commands[1:], []], strict=False):
        if program == "cd" and words:
            folder /= words[0]
        elif program in PRINTERS:
            # As in `nl -ba FILE | sed -n 10,40p`.
            lines = _sed_range(words) or (_sed_range(following[-1:]) if following[:1] == ["sed"] else None)
            yield from ((str(folder / word), lines) for word in words if not word.startswith("-"))


def _sed_range(words: list[str]) -> range | None:
    found = next(filter(None, map(SED_RANGE.fullmatch, words)), None)
    return range(int(found[1]), int(found[2]) + 1)[:DEFAULT_PAGE] if found else None


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [value.get(name) for name in OUTPUT_FIELDS]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
    elif text := string(value):
        yield text
