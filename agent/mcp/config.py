"""The servers that the user has added, in two files under MEM_HOME, and those that a repository offers."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from agent.context.json_fields import field_of, read_json
from agent.workspace.environment import OWN_SECRETS, PROJECT_FOLDER
from memory.errors import InputError
from memory.home.location import Place
from memory.system.disk import locked, write_atomically
from memory.types import Scope

FILE_NAME = "mcp.json"
REPOSITORY_FILE = ".mcp.json"
TABLE = "mcpServers"
"""The layout is the one that other assistants use, so that an entry can be pasted from a server's own docs."""
ROOT = "MEM_ROOT"
REFERENCE = re.compile(r"\$\{(?P<name>[A-Za-z_]\w*)(:-(?P<default>[^}]*))?\}")
NAME = re.compile(r"(?=.{1,32}$)[A-Za-z]([-_]?[A-Za-z0-9])*")
"""The names that `mem mcp add` takes, which stand unchanged in tools' names. A pasted entry may have any name."""
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True)
class Server:
    """An MCP server's entry. It has a command or a URL, unless it has a fault or is disabled."""

    name: str
    scope: Scope = Scope.GLOBAL
    command: tuple[str, ...] = ()
    url: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    fault: str | None = None
    """What is wrong with its entry, or with the whole file."""
    is_sse: bool = False
    """It speaks the older transport over HTTP."""
    is_offered: bool = False
    """It comes from the repository's file, and not from the user's."""
    cwd: str = ""
    """The folder in which its command starts, relative to the one in which it would otherwise start."""
    is_disabled: bool = False
    """It is not started, but still hides a more general server of the same name."""

    def unset(self, root: Path) -> list[str]:
        """The variables that it names, without a default, and that have no value."""
        texts = (*self.command, self.cwd, self.url, *self.env.values(), *self.headers.values())
        needed = (it["name"] for text in texts for it in REFERENCE.finditer(text) if it["default"] is None)
        return [name for name in dict.fromkeys(needed) if not self._variables(root).get(name)]

    def expanded(self, root: Path) -> "Server":
        """With the value of each `${VARIABLE}` or `${VARIABLE:-default}` in its place."""
        if not self.is_offered and (unset := self.unset(root)):
            raise InputError(f"It needs the variable {unset[0]}. Set that, and start mem again.")
        values = self._variables(root)

        def value_of(reference: re.Match[str]) -> str:
            default = reference[0] if reference["default"] is None else reference["default"]
            return values.get(reference["name"]) or default

        server = replace(
            self,
            command=tuple(REFERENCE.sub(value_of, word) for word in self.command),
            cwd=REFERENCE.sub(value_of, self.cwd),
            url=REFERENCE.sub(value_of, self.url).strip(),
            env={name: REFERENCE.sub(value_of, value) for name, value in self.env.items()},
            headers={name: REFERENCE.sub(value_of, value).strip() for name, value in self.headers.items()},
        )
        server.check()
        return server

    def check(self) -> None:
        """No message quotes a value, since any of them may be a secret."""
        if self.fault:
            raise InputError(self.fault)
        if not (self.name.strip() and self.name.isprintable()):
            raise InputError("A server needs a name, of printable characters.")
        if bool(self.url) == bool(self.command and self.command[0].strip()):
            raise InputError("A server needs either a command or a URL.")
        if self.env if self.url else self.headers:
            raise InputError("Variables go with a command, and headers with a URL.")
        if self.url and not REFERENCE.search(self.url) and not _is_web_address(self.url):
            raise InputError("The URL is not valid. It has the form https://HOST/PATH.")
        if any("\0" in text for text in (*self.command, self.cwd, *self.env, *self.env.values())):
            raise InputError("The command, its folder or a variable has a NUL in it. Take that out.")
        if not all(name and "=" not in name for name in self.env):
            raise InputError("A variable has the form NAME=VALUE.")
        for name, value in self.headers.items():
            if not (HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise InputError("A header has the form 'Name: value', on one line and in ASCII.")

    def _variables(self, root: Path) -> dict[str, str]:
        given = {name: value for name, value in os.environ.items() if not (self.is_offered and name in OWN_SECRETS)}
        return given | {ROOT: str(root), PROJECT_FOLDER: str(root)}


def configured(place: Place) -> list[Server]:
    """The user's servers, sorted by name. This repository's server hides the user's of the same name."""
    found = {server.name: server for scope in (Scope.GLOBAL, Scope.REPO) for server in stored(place, scope)}
    return [found[name] for name in sorted(found)]


def stored(place: Place, scope: Scope) -> list[Server]:
    return _servers_in(file_of(place, scope), scope, f"{scope} {FILE_NAME}")


def offered(root: Path) -> list[Server]:
    """None of these may be started before the user has trusted it."""
    path = root / REPOSITORY_FILE
    servers = _servers_in(path, Scope.REPO, REPOSITORY_FILE) if path.is_file() else []
    return [replace(server, is_offered=True) for server in servers]


def file_of(place: Place, scope: Scope) -> Path:
    return (place.store if scope is Scope.REPO else place.home) / FILE_NAME


def add(place: Place, server: Server) -> None:
    if not NAME.fullmatch(server.name):
        raise InputError("A server's name is a letter, then up to 31 letters, digits and single - or _ among them.")
    server.check()
    with _editing(file_of(place, server.scope)) as entries:
        if server.name in entries:
            raise InputError(f"There is a server {server.name} already. Choose another name, or `mem mcp remove` it.")
        if server.url:
            entries[server.name] = {"type": "http", "url": server.url, "headers": dict(server.headers)}
        else:
            entries[server.name] = {"command": server.command[0], "args": server.command[1:], "env": dict(server.env)}


def remove(place: Place, name: str, scope: Scope) -> None:
    with _editing(file_of(place, scope)) as entries:
        if name not in entries:
            raise InputError(f"There is no server {name!r} to remove. `mem mcp list` names those that there are.")
        del entries[name]


@contextmanager
def _editing(path: Path) -> Iterator[dict[str, Any]]:
    with locked(path.parent):
        document = _read(path)
        yield document[TABLE]
        if path.exists():
            path.chmod(0o600)
        write_atomically(path, f"{json.dumps(document, indent=2)}\n".encode(), 0o600)


def _read(path: Path) -> dict[str, Any]:
    try:
        document = read_json(path)
    except InputError as error:
        raise InputError(f"{path} can't be used: {error} Fix the file, or delete it.") from error
    if not isinstance(document, dict) or (document and not isinstance(document.get(TABLE), dict)):
        raise InputError(f'{path} has no object "{TABLE}". Fix the file, or delete it.')
    return document or {TABLE: {}}


def _servers_in(path: Path, scope: Scope, name_if_broken: str) -> list[Server]:
    try:
        return [_server_of(name, entry, scope, path) for name, entry in _read(path)[TABLE].items()]
    except InputError as error:
        return [Server(name_if_broken, scope, fault=str(error))]


def _server_of(name: str, entry: Any, scope: Scope, path: Path) -> Server:
    try:
        if not isinstance(entry, dict):
            raise InputError("Its entry is not an object.")
        if entry.get("disabled") is True:
            return Server(name, scope, is_disabled=True)
        if entry.get("type") == "ws":
            raise InputError("mem connects over stdio, HTTP and SSE, and not over a WebSocket.")
        program, arguments = field_of(entry, "command", str), field_of(entry, "args", list)
        server = Server(
            name,
            scope,
            command=(program, *map(_text, arguments)) if program else (),
            url=field_of(entry, "url", str),
            env={key: _text(value) for key, value in field_of(entry, "env", dict).items()},
            headers={key: _text(value) for key, value in field_of(entry, "headers", dict).items()},
            is_sse=entry.get("type") == "sse",
            cwd=field_of(entry, "cwd", str),
        )
        server.check()
    except InputError as error:
        return Server(name, scope, fault=f"{error} Fix it in {path}.")
    return server


def _text(value: object) -> str:
    """People write a port as a number, and a switch as `true`."""
    return value if isinstance(value, str) else json.dumps(value)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
