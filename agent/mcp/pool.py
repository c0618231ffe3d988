"""The servers of one session, and their tools as the model gets them."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agent.mcp.config import Server
from agent.mcp.connection import Connection, sdk
from memory.text.shorten import head_and_tail
from memory.types import Warn

if TYPE_CHECKING:
    from agent.tool import Tool

START_SECONDS = 8.0
"""How long after its own start a session still waits for a server, besides the time that the SDK takes to load."""
CLOSE_SECONDS = 0.5
LONGEST_INSTRUCTIONS = 4_000
MOST_TOOLS = 110
"""OpenAI takes 128 in a request, mem's own included."""


class ServerPool:
    """Connects to its servers in the background. `warn` is called only from `tools`, and once for each warning."""

    def __init__(self, servers: Sequence[Server], root: Path, warn: Warn) -> None:
        self._connections = [Connection(server, root) for server in servers]
        self._started = time.monotonic()
        self._warn = warn
        self._has_waited = False
        self._warned: set[str] = set()

    def tools(self) -> "list[Tool]":
        """The tools of the servers that are connected now. Only the first call waits for any."""
        from agent.mcp.tools import tool_of

        if not self._has_waited:
            self._has_waited = True
            self._wait()
        tools: dict[str, Tool] = {}
        for connection in self._connections:
            if not connection.settled.is_set():
                self._warn_once(
                    connection, "is slow to start. Its tools will be offered in a later turn, once it is ready."
                )
            elif connection.fault:
                self._warn_once(connection, f"is left out. {connection.fault}")
            else:
                room = MOST_TOOLS - len(tools)
                if len(connection.specs) > room:
                    self._warn_once(connection, f"has {len(connection.specs)} tools, and only {room} fit in a request.")
                made = (tool_of(connection, spec) for spec in connection.specs[:room])
                named = {tool.spec.name: tool for tool in made}
                if named.keys() & tools.keys():
                    self._warn_once(connection, "is left out. Its tools have the same names as another's. Rename it.")
                else:
                    tools |= named
        return list(tools.values())

    def instructions(self) -> dict[str, str]:
        """What the servers that are connected now say about using their tools, by name. It is a stranger's text."""
        speaking = (it for it in self._connections if it.instructions and it.specs and not it.fault)
        return {it.name: head_and_tail(it.instructions, LONGEST_INSTRUCTIONS) for it in speaking}

    def close(self) -> None:
        connections, self._connections = self._connections, []
        for connection in connections:
            connection.hang_up()
        deadline = time.monotonic() + CLOSE_SECONDS
        for connection in connections:
            connection.stop(max(deadline - time.monotonic(), 0))

    def _wait(self) -> None:
        if all(connection.settled.is_set() for connection in self._connections):
            return
        asked = time.monotonic()
        with suppress(ImportError):  # Each connection reports it.
            sdk().wait()
        deadline = self._started + START_SECONDS + (time.monotonic() - asked)
        for connection in self._connections:
            connection.settled.wait(max(deadline - time.monotonic(), 0))

    def _warn_once(self, connection: Connection, news: str) -> None:
        if (warning := f"The MCP server {connection.name} {news}") not in self._warned:
            self._warned.add(warning)
            self._warn(warning)
