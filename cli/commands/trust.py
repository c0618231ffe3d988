"""`mem trust`"""

import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from cli import bootstrap
from cli.commands.options import Yes
from cli.ui import keyboard
from cli.ui.console import note, say, say_exactly, warn
from memory import InputError

if TYPE_CHECKING:
    from agent.trust import Offer


def trust(
    yes: Yes = False,
    remove: Annotated[bool, Option("--remove", help="Stop trusting them.")] = False,
) -> None:
    """Show this repository's hooks and MCP servers, and trust them until they change."""
    from agent.trust import grant, offers, revoke

    bootstrap.require_user("change what is trusted")
    place = bootstrap.place()
    if remove:
        say("This repository's hooks and servers are no longer trusted." if revoke(place) else "Nothing was trusted.")
        return
    found = offers(place)
    with keyboard.on_screen() if keyboard.can_ask() and not yes else nullcontext():
        for offer in found.items:
            _show(offer, place.root)
    for text in dict.fromkeys(found.unsupported):
        note(text)
    for text in found.faults:
        warn(text)
    if not found.items:
        if found.faults:
            raise InputError("Nothing was trusted. Fix that, and run `mem trust` again.")
        say("This repository has no hooks in .claude/settings.json and no servers in .mcp.json that mem would run.")
    elif all(offer.is_trusted for offer in found.items):
        say("All of these are trusted. `mem trust --remove` ends that.")
    elif yes or _confirm():
        grant(place, found)
        say("Trusted, until they change. Hooks count at once, and servers when mem next starts.")
    else:
        note("Nothing more was trusted.")
        raise Exit(1)


def _confirm() -> bool:
    if not keyboard.can_ask():
        raise InputError("There is no terminal to ask in. Add --yes to trust these.")
    warn("They run as you, unasked and outside any sandbox.")
    return keyboard.confirm("Trust them?")


def _show(offer: "Offer", root: Path) -> None:
    """Nothing is hidden or shortened, since this is what the user vouches for."""
    from agent.hooks.user.config import Hook

    entry = offer.entry
    if isinstance(entry, Hook):
        title = " ".join(filter(None, (f"{entry.event} hook", entry.matcher, entry.condition)))
        lines = str(entry).split("\n")
    else:
        title = f"MCP server {entry.name}"
        lines = [entry.url or shlex.join(entry.command)]
        lines += [*map("=".join, entry.env.items()), *map(": ".join, entry.headers.items())]
    say((title, "bold"), "  ", ("trusted", "green") if offer.is_trusted else ("not trusted", "yellow"))
    for line in lines:
        say_exactly("  ", line)
    if scripts := ", ".join(str(script.relative_to(root)) for script in offer.scripts):
        say((f"with the present text of {scripts}", "dim"), indent=2)
