"""Writing to the terminal. Whatever a model, a file or a store said is only ever text here."""

import json
import re
import sys
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from memory.system.clock import stamp

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
NAME_COLUMNS = 14
Piece = str | tuple[str, str]
"""Text, or text with its style."""


@cache
def out() -> "Console":
    return _console(stderr=False)


@cache
def err() -> "Console":
    return _console(stderr=True)


def safe(text: str) -> str:
    """With everything that could drive a terminal, or reorder what it shows, spelled out."""
    return CONTROL.sub(lambda match: ascii(match[0]).strip("'"), text.replace("\r\n", "\n"))


def styled(*pieces: Piece) -> "Text":
    from rich.text import Text

    pairs = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
    return Text.assemble(*((safe(text), style) for text, style in pairs))


def say(*pieces: Piece, indent: int = 0, to: "Console | None" = None) -> None:
    show(styled(*pieces), indent=indent, to=to)


def show(text: "Text", *, indent: int = 0, to: "Console | None" = None) -> None:
    """In a terminal it is wrapped at words."""
    console = to or out()
    lines = text.wrap(console, max(console.width - indent, 20)) if console.is_terminal else text.split()
    for line in lines or [text]:
        line.rstrip()
        console.print(styled(" " * indent) + line if line else line, soft_wrap=True)


def show_columns(rows: Mapping[str, str]) -> None:
    """Names, each with a text that wraps beside it."""
    from rich.table import Table

    table = Table.grid(padding=(0, 2))
    table.add_column(style="cyan", min_width=NAME_COLUMNS, max_width=out().width // 2, overflow="fold")
    table.add_column(overflow="fold")
    for name, text in rows.items():
        table.add_row(styled(f"  {name}"), styled(text))
    out().print(table)


def say_exactly(*pieces: Piece) -> None:
    """For code and commands, whose every space counts and which may be copied."""
    out().print(styled(*pieces), soft_wrap=True)


def show_typed(line: str, to: "Console | None" = None) -> None:
    """The user's own words, set off from all else."""
    console = to or out()
    say(to=console)
    for number, row in enumerate(styled((line.strip(), "bold")).wrap(console, max(console.width - 2, 20))):
        row.rstrip()
        console.print(styled("  " if number else ("› ", "bold cyan")) + row, soft_wrap=True)


def note(message: str) -> None:
    say((message, "dim"), to=err())


def warn(message: str) -> None:
    say((message, "yellow"), to=err())


def complain(error: BaseException) -> None:
    say(("Error: ", "bold red"), _explained(error), to=err())


def print_text(text: str) -> None:
    sys.stdout.write(safe(text if text.endswith("\n") or not text else f"{text}\n"))


def print_json(value: object) -> None:
    print(json.dumps(value, default=_as_json), flush=True)


def when(time: datetime, *, to_the_minute: bool = False) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}" if to_the_minute else f"{time.astimezone():%Y-%m-%d}"


def counted(count: int, thing: str) -> str:
    plural = f"{thing[:-1]}ies" if thing.endswith("ry") else f"{thing}s"
    return f"{count:,} {thing if count == 1 else plural}"


def _console(*, stderr: bool) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def _explained(error: BaseException) -> str:
    if not (isinstance(error, OSError) and error.strerror):
        return str(error)
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{error.strerror}. Check the path, its permissions and the disk's free space, then try again."


def _as_json(value: object) -> object:
    if isinstance(value, datetime):
        return stamp(value)
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return str(value)
