"""The MCP servers that an editor passes on with a session."""

import re
from collections.abc import Iterable
from pathlib import Path

from acp import schema

from agent.mcp import Server

Offered = schema.McpServerStdio | schema.HttpMcpServer | schema.SseMcpServer | schema.AcpMcpServer
LONGEST_NAME = 32


def servers_of(offered: Iterable[Offered]) -> tuple[Server, ...]:
    """Without `mem mcp serve`, whose tools the session has already."""
    servers = (_server(item) for item in offered)
    return tuple(it for it in servers if not (it.command[1:] == ("mcp", "serve") and Path(it.command[0]).name == "mem"))


def _server(offered: Offered) -> Server:
    name = _name(offered.name)
    if isinstance(offered, schema.McpServerStdio):
        return Server(name, command=(offered.command, *offered.args), env={it.name: it.value for it in offered.env})
    if isinstance(offered, schema.HttpMcpServer):
        return Server(name, url=offered.url, headers={it.name: it.value for it in offered.headers})
    return Server(name, fault="mem takes an editor's servers over stdio and HTTP only.")


def _name(label: str) -> str:
    """An editor's is free text, and ours becomes part of a tool's name."""
    name = re.sub(r"[^A-Za-z0-9]+", "-", label).strip("-")
    return (name if name[:1].isalpha() else f"server-{name}")[:LONGEST_NAME].rstrip("-")
