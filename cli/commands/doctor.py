"""`mem doctor`"""

import os
from collections.abc import Iterator
from typing import Annotated

from typer import Exit, Option

from cli import bootstrap, settings
from cli.commands.connect import wirings
from cli.commands.model_checks import model_checks
from cli.commands.options import Json
from cli.ui.console import print_json, say
from memory import MemError
from memory.types import Check


def doctor(
    repair: Annotated[
        bool, Option("--repair", help="Salvage a damaged database, rebuild the indexes, and make the folders private.")
    ] = False,
    online: Annotated[bool, Option("--online", help="Also try a tiny tool call with the model.")] = False,
    as_json: Json = False,
) -> None:
    """Check the set-up and the store."""
    checks = []
    for check in _checks(repair, online):
        checks.append(check)
        if not as_json:
            mark = ("ok    ", "green") if check.is_ok else ("FAULT ", "bold red")
            say(mark, (f"{check.name:<16}", "bold"), check.detail)
    if as_json:
        print_json(checks)
    if not all(check.is_ok for check in checks):
        raise Exit(1)


def _checks(repair: bool, online: bool) -> Iterator[Check]:
    stage = "settings"
    try:
        yield from model_checks(settings.load(bootstrap.place()), online=online)
        stage = "database"
        if repair:
            from memory.home.salvage import salvage

            yield from salvage(bootstrap.place().home, os.environ.get("MEM_KEY"))
        with bootstrap.open_memory() as memory:
            if repair:
                memory.repair()
            yield from memory.check()
    except MemError as error:
        yield Check(stage, False, str(error))
    yield from _host_checks()


def _host_checks() -> Iterator[Check]:
    from agent.hosts.checks import check

    return (check(wiring) for wiring in wirings() if wiring.is_installed)
