"""What the user can call with a slash: the Markdown files in `.claude/commands`, and skills."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agent.context.front_matter import read_body, read_text, split
from agent.context.markdown_files import definitions, text_field
from agent.context.skills import NAME, Skill
from memory.errors import InputError
from memory.text.shorten import one_line
from memory.types import Warn

FOLDER = ".claude/commands"
LONGEST_DESCRIPTION = 200
SHELL = re.compile(r"(?<!\S)!`([^`\n]+)`")
BLANK = re.compile(r"(\\?)\$(?:ARGUMENTS\[(\d{1,3})\]|(\d{1,3})\b|(ARGUMENTS)\b|\{(CLAUDE_\w+)\})")


@dataclass(frozen=True)
class Expansion:
    text: str
    shell_commands: tuple[str, ...]
    """Those that the file asks for with !`command`. Their output is to be attached."""


@dataclass(frozen=True)
class Command:
    name: str
    description: str
    path: Path
    read: Callable[[], str]
    """Gives its text as the file has it now."""
    hint: str = ""
    """What its arguments are."""

    def expand(self, arguments: str, root: Path, session: str) -> Expansion:
        template = self.read()
        variables = {"CLAUDE_SKILL_DIR": self.path.parent, "CLAUDE_PROJECT_DIR": root, "CLAUDE_SESSION_ID": session}
        fill = partial(BLANK.sub, partial(_value, arguments, variables))
        # Commands are sought before the blanks are filled, so that an argument can't add one.
        shell_commands = tuple(dict.fromkeys(map(fill, SHELL.findall(template))))
        text = fill(SHELL.sub(r"(see the attached output of `\1`)", template))
        has_a_place = any(not match[1] and not match[5] for match in BLANK.finditer(template))
        return Expansion(text if has_a_place or not arguments else f"{text}\n\nARGUMENTS: {arguments}", shell_commands)


def discover(root: Path, home: Path, skills: Iterable[Skill], warn: Warn) -> dict[str, Command]:
    """By name. A skill comes before a command of its name, and the repository's command before the user's."""
    found = {skill.name: Command(skill.name, skill.description, skill.path, skill.text) for skill in skills}
    for command in definitions(FOLDER, root, home, _command_of, warn):
        found.setdefault(command.name, command)
    return dict(sorted(found.items()))


def _command_of(path: Path, relative: Path) -> Command:
    fields, body = split(read_text(path))
    name = ":".join(relative.with_suffix("").parts)
    if not NAME.fullmatch(name):
        raise InputError("its name can't be typed after a slash; use letters, digits and hyphens")
    if not body:
        raise InputError("it has no text")
    description = text_field(fields, "description") or body.partition("\n")[0].lstrip("# ")
    hint = one_line(text_field(fields, "argument-hint"), LONGEST_DESCRIPTION)
    return Command(name, one_line(description, LONGEST_DESCRIPTION), path, partial(read_body, path, "command"), hint)


def _value(arguments: str, variables: Mapping[str, object], blank: re.Match[str]) -> str:
    """A blank with nothing to fill it stays as it is: it may be a price, or a script's own argument."""
    is_escaped, indexed, numbered, whole, variable = blank.groups()
    if is_escaped:
        return blank[0][1:]
    if whole:
        return arguments
    if variable:
        return str(variables.get(variable, blank[0]))
    words, index = _words(arguments), int(indexed or numbered)
    return words[index] if index < len(words) else blank[0]


def _words(arguments: str) -> list[str]:
    try:
        return shlex.split(arguments)
    except ValueError:  # An apostrophe, as in "don't".
        return arguments.split()
