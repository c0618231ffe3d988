"""Options that several commands have. A metavar also tells the completion scripts what to offer."""

import os
from datetime import datetime
from typing import Annotated

from typer import Option

from cli.bootstrap import working_folder
from memory import InputError, Memory, Scope
from memory.text import dates

MOST = 1_000_000

Json = Annotated[bool, Option("--json", help="Print one line of JSON.")]
Global = Annotated[bool, Option("--global", help="The memory that all your repositories share.")]
AllRepos = Annotated[bool, Option("--all-repos", help="Every repository's memory, not just this one's.")]
AsOf = Annotated[str | None, Option(metavar="DATE", help="Only what held at the end of that day.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask.")]


def scope_of(is_global: bool) -> Scope:
    return Scope.GLOBAL if is_global else Scope.REPO


def start_of(date: str | None) -> datetime | None:
    return None if date is None else dates.period(date)[0]


def allowed(*, yes: bool, read_only: bool, accept_edits: bool = False) -> str:
    """The permission mode that these flags ask for, as `Launch.allow` takes it."""
    if read_only and (yes or accept_edits):
        raise InputError(f"--read-only and {'--yes' if yes else '--accept-edits'} don't go together. Drop one.")
    if yes:
        return "all"
    if accept_edits:
        return "edits"
    return "nothing" if read_only else "ask"


def from_root(memory: Memory, path: str) -> str:
    """A typed path, relative to the root. It is sought from the working folder first."""
    root, typed = memory.place.root, working_folder() / path
    full = typed if typed.exists() or not (root / path).exists() else root / path
    return os.path.relpath(full.resolve(), root)
