"""`mem mcp`"""

import os
import shlex
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from agent.mcp import config
from agent.mcp.config import ROOT, Server
from cli import bootstrap
from cli.commands.options import Json
from cli.ui.console import note, print_json, say, warn
from cli.ui.servers import URL, without_secrets
from memory import InputError, Scope

app = Typer(help="Serve this memory to other agents, and give mem's agent the tools of other servers.")
Name = Annotated[str, Argument(metavar="NAME")]


@app.command()
def serve(
    folder: Annotated[
        Path | None, Option(metavar="PATH", help="The repository to serve, if it is not the current folder's.")
    ] = None,
) -> None:
    """Serve this repository's memory over MCP, on standard input and output."""
    if folder:
        if not folder.expanduser().is_dir():
            raise InputError(f"{folder} is not a folder. Give --folder the repository's path.")
        os.chdir(folder.expanduser())
    # The SDK reads its input on a thread that no exception can end. The store is safe from a kill at any moment.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    with bootstrap.open_memory() as memory:
        from cli import mcp_server

        mcp_server.serve(memory)


@app.command()
def add(
    name: Name,
    target: Annotated[
        list[str], Argument(metavar="URL | -- COMMAND", help="A streamable HTTP address, or the command to start.")
    ],
    env: Annotated[
        list[str] | None, Option("--env", "-e", metavar="NAME=VALUE", help="A variable for the command.")
    ] = None,
    header: Annotated[
        list[str] | None, Option("--header", "-H", metavar="NAME:VALUE", help="A header to send to the URL.")
    ] = None,
    for_repo: Annotated[bool, Option("--repo", help="For this repository alone, and started in its root.")] = False,
) -> None:
    """Give the agent a server's tools.

    '${VARIABLE}' in any value is filled in when mem connects, so that no token need be stored.
    """
    bootstrap.require_user("add an MCP server")
    place, is_url = bootstrap.place(), bool(URL.match(target[0]))
    if is_url and target[1:]:
        raise InputError("A URL takes no arguments. Give each header with --header, in quotes.")
    server = Server(
        name,
        Scope.REPO if for_repo else Scope.GLOBAL,
        command=() if is_url else tuple(_pinned(word, place.root if for_repo else None) for word in target),
        url=target[0] if is_url else "",
        env=_pairs(env or (), "=", "--env NAME=VALUE"),
        headers={key: value.strip() for key, value in _pairs(header or (), ":", "--header 'Name: value'").items()},
    )
    config.add(place, server)
    note(f"Added {name} to {config.file_of(place, server.scope)}. The next session has its tools, as {name}__TOOL.")


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the servers that the agent uses here. Secrets are hidden."""
    from agent.trust import Trusted

    trusted = Trusted(bootstrap.place(), warn)
    listed = [without_secrets(server) for server in trusted.servers()]
    trusted.tell()
    if as_json:
        print_json(listed)
        return
    for server in listed:
        target = (server.fault, "yellow") if server.fault else server.url or shlex.join(server.command)
        source = config.REPOSITORY_FILE if server.is_offered else server.scope
        say((server.name, "bold"), (f"  {source}  ", "dim"), target)
        for line in (*map("=".join, server.env.items()), *map(": ".join, server.headers.items())):
            say((line, "dim"), indent=2)
    if not listed:
        note("No servers. Add one with `mem mcp add NAME -- COMMAND` or `mem mcp add NAME URL`.")


@app.command()
def remove(
    name: Name,
    for_repo: Annotated[bool, Option("--repo", help="Only if it was added for this repository.")] = False,
) -> None:
    """Take a server's tools away. Of two with one name, this repository's goes first."""
    bootstrap.require_user("remove an MCP server")
    place = bootstrap.place()
    offered = {server.name for server in config.offered(place.root)}
    if name in offered - {server.name for server in config.configured(place)}:
        raise InputError(f"{name} comes from {config.REPOSITORY_FILE}. Take it out there, or run `mem trust --remove`.")
    is_here = for_repo or any(server.name == name for server in config.stored(place, Scope.REPO))
    scope = Scope.REPO if is_here else Scope.GLOBAL
    config.remove(place, name, scope)
    note(f"Removed {name} from {config.file_of(place, scope)}.")


def _pairs(given: Sequence[str], separator: str, form: str) -> dict[str, str]:
    if not all(separator in pair for pair in given):
        raise InputError(f"The form is {form}.")
    return {name.strip(): value for name, _, value in (pair.partition(separator) for pair in given)}


def _pinned(word: str, root: Path | None) -> str:
    """A relative path keeps meaning what it did when it was typed, though the server starts in another folder."""
    flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    path = Path(os.path.normpath(bootstrap.working_folder() / value))
    is_path = ("/" in value or "." in value) and not value.startswith("/") and os.path.lexists(path)
    if not is_path:
        return word
    if root and path.is_relative_to(root):
        path = Path("${" + ROOT + "}", path.relative_to(root))
    return f"{flag}{equals}{path}"
