"""opencode saves a command's text as if the user had typed it, though a repository may have supplied it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memory.text.encoding import decode

BUILT_IN = (
    "Create or update `AGENTS.md` for this repository.",
    "Please analyze this codebase and create an AGENTS.md file",
    "You are a code reviewer. Your job is to review code changes",
    "\nBase directory for this skill: ",
)
FOLDERS = (".opencode", ".config/opencode")
FRONT_MATTER = re.compile(r"\A---\n.*?^---$", re.DOTALL | re.MULTILINE)
# The settings may have comments, so they are not read as JSON.
TEMPLATE_SETTING = re.compile(r'"template"\s*:\s*("(?:[^"\\]|\\.)*")')
PLACEHOLDER_OR_NEW_LINE = re.compile(r"\$ARGUMENTS|\$\d+|!`[^`]+`|\n")
SHORTEST_TEXT = 12
"""Fewer characters could be in a typed message by chance."""
LARGEST_FILE = 1_000_000


def command_texts(cwd: Path) -> list[str]:
    """For each command that a session in `cwd` could run, a piece of text that every use of it has."""
    templates = (template for folder in (cwd, *cwd.parents) for template in _templates(folder))
    pieces = (max(map(str.strip, PLACEHOLDER_OR_NEW_LINE.split(template)), key=len) for template in templates)
    return [*BUILT_IN, *(piece for piece in pieces if len(piece) >= SHORTEST_TEXT)]


def _templates(folder: Path) -> Iterator[str]:
    with suppress(OSError, ValueError):
        for path in (path for name in FOLDERS for path in (folder / name).glob("command*/**/*.md")):
            yield FRONT_MATTER.sub("", _read(path))
        for path in (folder / name / f"opencode.{suffix}" for name in ("", *FOLDERS) for suffix in ("json", "jsonc")):
            yield from map(json.loads, TEMPLATE_SETTING.findall(_read(path)))


def _read(path: Path) -> str:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= LARGEST_FILE:
            return decode(path.read_bytes())
    return ""
