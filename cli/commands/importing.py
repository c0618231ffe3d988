"""`mem import`"""

import os
from collections import Counter
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from cli.bootstrap import open_memory
from cli.commands.options import Json, Yes
from cli.ui import keyboard
from cli.ui.console import counted, err, note, out, print_json, say, warn
from memory import Imported, InputError, Memory, Scope

QUICKLY_EMBEDDED = 100
"""So many passages take about a second, which needs no explaining."""


def import_(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="PATH...", help="Files or folders. With none, other tools' history is looked for."),
    ] = None,
    git: Annotated[bool, Option("--git", help="This repository's commits.")] = False,
    trust: Annotated[bool, Option("--trust", help="Take an export as your own, even though git tracks it.")] = False,
    include_forgotten: Annotated[
        bool, Option("--include-forgotten", help="Take in what was forgotten here, too.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Bring in other assistants' history, documents, commits or an export."""
    with open_memory() as memory:
        memory.warm()
        result = memory.import_commits(include_forgotten=include_forgotten) if git else Imported()
        if paths := paths or ([] if git else _discover(memory, yes)):
            result += memory.import_paths(paths, trust=trust, include_forgotten=include_forgotten)
        _report(result, as_json)
        _index(memory)


def _index(memory: Memory) -> None:
    """The slow part. Every record is stored by now, and each batch of vectors is as soon as it is made."""
    if (waiting := memory.count_unembedded()) > QUICKLY_EMBEDDED:
        note(f"Keyword search is ready. Embedding {counted(waiting, 'passage')} for search by meaning.")
        note("Ctrl-C now loses nothing: the next session or import embeds the rest.")
    memory.archive()


def _report(result: Imported, as_json: bool) -> None:
    _show_core(result, as_json)
    if as_json:
        print_json({"imported": result.imported, "skipped": result.skipped})
    else:
        skipped = f"; skipped {counted(result.skipped, 'unreadable line')}" if result.skipped else ""
        say(f"Imported {counted(result.imported, 'new record')}{skipped}.")
    if result.forgotten:
        warn(
            f"Left out, whole or in part, because of an earlier forget: {counted(result.forgotten, 'record')}. "
            "To undo that, import again with --include-forgotten."
        )


def _show_core(result: Imported, as_json: bool) -> None:
    console = err() if as_json else out()
    for scope, added in groupby(result.core, key=itemgetter(0)):
        say((f"Added to {'global ' if scope is Scope.GLOBAL else ''}core:", "bold"), to=console)
        for _, line in added:
            say(f"+ {line}", indent=2, to=console)


def _discover(memory: Memory, yes: bool) -> list[Path]:
    from memory.importers.discovery import discover

    found = discover(memory.place.root, os.environ)
    if not found:
        note("No other tool's history was found for this repository. Name a file or folder, or use --git.")
        return []
    for tool, count in Counter(item.tool for item in found).items():
        note(f"{tool}: {counted(count, 'file')}")
    if not yes and not keyboard.can_ask():
        raise InputError("There is no terminal to ask in. Add --yes to import these.")
    if not yes and not keyboard.confirm("Import these?"):
        note("Nothing was imported.")
        raise Exit(1)
    return [item.path for item in found]
