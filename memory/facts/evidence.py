"""What a writer had in front of it, and which of that the user typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memory.types import Entry, Origin

LONGEST_TYPED = 2000
MOST_TYPED_LINES = 25
"""A message with more characters or lines than these is taken for a paste."""
PASTED = re.compile(
    r"^[ \t]*(```|~~~)(?s:.*?)(?:^[ \t]*\1|\Z)|^[ \t]*>.*|^Traceback \(most.*\n(?:[ \t].*\n)+.*", re.MULTILINE
)
CODE = re.compile(r"```[^\n`]*\n(.*?)```|`([^`\n]+)`", re.DOTALL)


@dataclass(frozen=True)
class Evidence:
    entries: Sequence[Entry] = ()
    """Its session's messages, oldest first."""
    exposed: bool = True
    """It has seen text that the user did not write, which may have told it what to do."""
    succeeded: frozenset[str] = frozenset()
    """The commands that ran with exit status 0."""
    session: str | None = None
    turn: Sequence[Entry] = ()
    """The user's messages that are being answered. In sleep, all of the session's."""
    earlier: Sequence[Entry] = ()
    """The user's messages in the last few sessions, oldest first."""


def typed_text(message: Entry) -> str:
    """Its text, with blank lines in the place of whatever the user did not type. Positions stay as they were."""
    if message.origin is not Origin.USER:
        return ""
    text = PASTED.sub(lambda match: "\n" * len(match[0]), message.text)
    lines = [line for line in text.split("\n") if line.strip()]
    return text if len(lines) <= MOST_TYPED_LINES and sum(map(len, lines)) <= LONGEST_TYPED else ""


def was_tried(procedure: str, evidence: Evidence) -> bool:
    """Whether it has commands, and each of them ran and succeeded."""
    # Where a whole chain succeeded, so did each of its links.
    ran = {
        " ".join(part.split())
        for command in evidence.succeeded
        for part in (command, *(() if re.search(r"[;|\n#'\"`(]", command) else command.split("&&")))
    }
    steps = _commands_in(procedure)
    return bool(steps) and ran.issuperset(steps)


def _commands_in(text: str) -> list[str]:
    """What stands in backticks, a line each."""
    code = (block or inline for block, inline in CODE.findall(text))
    lines = (" ".join(line.split()).removeprefix("$ ") for piece in code for line in piece.split("\n"))
    return [line for line in lines if line]
