"""The kinds of subagent: two of mem's own, and those that `.claude/agents` defines."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from agent.context.front_matter import read_text, split
from agent.context.markdown_files import definitions, text_field
from agent.context.skills import NAME
from memory.errors import InputError
from memory.text.shorten import one_line
from memory.types import Warn

FOLDER = ".claude/agents"
LONGEST_DESCRIPTION = 400


@dataclass(frozen=True)
class AgentKind:
    name: str
    description: str
    instructions: str = ""
    tools: tuple[str, ...] = ("*",)
    """Patterns, for mem's names of tools or Claude Code's."""
    denied_tools: tuple[str, ...] = ()
    is_read_only: bool = False
    max_steps: int | None = None
    path: Path | None = None

    def allows(self, *names: str) -> bool:
        """Whether it may use the tool that goes by these names."""
        return _matches(self.tools, names) and not _matches(self.denied_tools, names)


GENERAL = AgentKind("general", "the default; can edit and run")
EXPLORE = AgentKind("explore", "only reads, so several in one reply run at once", is_read_only=True)


def discover(root: Path, home: Path, warn: Warn) -> list[AgentKind]:
    """The repository's come before the user's of the same name, and those before mem's own."""
    found: dict[str, AgentKind] = {}
    for kind in (*definitions(FOLDER, root, home, _kind_of, warn), GENERAL, EXPLORE):
        found.setdefault(kind.name.lower(), kind)
    return list(found.values())


def _kind_of(path: Path, _: Path) -> AgentKind:
    """The file's `model`, `hooks` and `mcpServers` are not followed, and `permissionMode` only where it allows less."""
    fields, body = split(read_text(path))
    name, description, steps = (text_field(fields, key) for key in ("name", "description", "maxTurns"))
    if not NAME.fullmatch(name):
        raise InputError("its front matter needs a `name` of up to 64 letters, digits and hyphens")
    if not description:
        raise InputError("its front matter needs a `description`")
    if steps and not re.fullmatch(r"[1-9][0-9]{0,5}", steps):
        raise InputError("its `maxTurns` should be a whole number above 0")
    return AgentKind(
        name,
        one_line(description, LONGEST_DESCRIPTION),
        body,
        tools=_names(text_field(fields, "tools") or "*"),
        denied_tools=_names(text_field(fields, "disallowedTools")),
        is_read_only=fields.get("permissionMode") == "plan",
        max_steps=int(steps) if steps else None,
        path=path,
    )


def _names(listed: str) -> tuple[str, ...]:
    """`Bash(git *)` counts as `Bash`: the session's own permissions decide which commands run."""
    return tuple(re.findall(r"[\w*-]+", re.sub(r"\(.*?\)", "", listed)))


def _matches(patterns: tuple[str, ...], names: tuple[str, ...]) -> bool:
    """`mcp__SERVER` stands for all the tools of that server."""
    patterns = (*patterns, *(f"{pattern}__*" for pattern in patterns))
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns for name in names)
