"""`mem connect`"""

import os
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from agent.hosts.catalog import CODEX, HOSTS
from cli import bootstrap
from cli.commands.options import Yes
from cli.ui import keyboard
from cli.ui.console import note, say, say_exactly, warn
from memory import InputError, MemError
from memory.home.location import default_home

if TYPE_CHECKING:
    from agent.hosts.settings_file import Change
    from agent.hosts.wiring import Wiring


def connect(
    host: Annotated[
        Literal["claude", "codex", "gemini"] | None, Argument(help="By default, each one that is installed.")
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Take mem out of its settings again.")] = False,
    yes: Yes = False,
) -> None:
    """Make this the memory of Claude Code, Codex or Gemini CLI."""
    bootstrap.require_user("connect another agent")
    chosen = [wiring for wiring in wirings() if (wiring.host.name == host if host else wiring.is_installed)]
    if remove and not chosen:
        say("No agent is connected.")
        return
    if not chosen:
        raise MemError("Found none of Claude Code, Codex and Gemini CLI. Name one, as in `mem connect claude`.")
    # All are read before any is changed, so that one that can't be read leaves every file as it was.
    planned = [(wiring, _changes(wiring, remove)) for wiring in chosen]
    if not any([_carry_out(wiring, changes, remove, yes) for wiring, changes in planned]):  # noqa: C419
        raise Exit(1)


def wirings() -> list["Wiring"]:
    from agent.hosts.wiring import Wiring

    return [Wiring(host, _own_program(), default_home(), os.environ) for host in HOSTS.values()]


def _own_program() -> Path:
    started = Path(sys.argv[0])
    candidates = (started if started.parent.name else "", Path(sys.executable).with_name("mem"), "mem")
    found = (Path(path).absolute() for each in candidates if (path := shutil.which(each)))
    return next((path for path in found if path.name == "mem"), Path("mem"))


def _changes(wiring: "Wiring", remove: bool) -> list["Change"]:
    return wiring.disconnecting() if remove else wiring.connecting()


def _carry_out(wiring: "Wiring", changes: list["Change"], remove: bool, yes: bool) -> bool:
    """False if the user declined."""
    title = wiring.host.title
    if not changes:
        say(f"{title} is not connected." if remove else f"{title} is connected already.")
        return True
    with keyboard.on_screen() if keyboard.can_ask() else nullcontext():
        _show(changes)
    if not yes and not keyboard.can_ask():
        raise InputError("Nothing was changed. To make this change, add --yes.")
    if not (yes or keyboard.confirm(f"{'Disconnect' if remove else 'Connect'} {title}?")):
        note("Nothing was changed.")
        return False
    for change in _changes(wiring, remove):  # A running host may have written its files meanwhile.
        change.make()
    if remove:
        say(f"Disconnected {title}. What mem has learned from it stays.")
    else:
        _tell_what_is_next(wiring)
    return True


def _show(changes: list["Change"]) -> None:
    from agent.workspace.diffs import unified
    from cli.ui.diff import show_diff
    from memory.secrets.redaction import redacted

    for change in changes:
        remark = "  new" if change.before is None else "  saved again as plain UTF-8" if change.fixes_encoding else ""
        say_exactly((str(change.path), "bold"), (remark, "dim"))
        # The lines around the change may hold the user's keys.
        diff = redacted(unified(change.path.name, change.before, change.after).replace("\r", ""))
        show_diff(diff, names_files=False)


def _tell_what_is_next(wiring: "Wiring") -> None:
    from agent.hosts.checks import APPROVAL, switched_off_by

    say(f"Connected {wiring.host.title}. From its next session on, it uses mem's memory, and mem keeps what is said.")
    if wiring.host is CODEX:
        say((APPROVAL, "bold"))
    if switch := switched_off_by(wiring):
        warn(switch)
    note(f"`mem import` takes in its earlier sessions. `mem connect {wiring.host.name} --remove` undoes this.")
