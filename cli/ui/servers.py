"""An MCP server's settings with their secrets hidden, fit to be listed."""

import re
from collections.abc import Mapping
from dataclasses import replace

from agent.mcp.config import REFERENCE, Server
from memory.secrets.redaction import redact

HIDDEN = "***"
URL = re.compile(r"\w+://")
SECRET_FLAG = re.compile(r"-*[\w-]*(key|token|secret|passw|auth|header)[\w-]*", re.IGNORECASE)
SECRET_IN_URL = re.compile(r"(?<=://)[^/]+(?=@)|(?<=[?&#])(?P<name>[^=&#]*=)?[^&#]+|(?<=/)[\w=+-]{24,}")


def without_secrets(server: Server) -> Server:
    def values(pairs: Mapping[str, str]) -> dict[str, str]:
        return {name: _hidden(value) for name, value in pairs.items()}

    command = tuple(map(_argument_shown, ("", *server.command), server.command))
    url = _url_shown(server.url)
    return replace(server, command=command, url=url, env=values(server.env), headers=values(server.headers))


def _argument_shown(before: str, word: str) -> str:
    name, equals, value = word.partition("=")
    if before.startswith("-") and SECRET_FLAG.fullmatch(before) and not word.startswith("-"):
        return _hidden(word)
    if equals and SECRET_FLAG.fullmatch(name):
        return f"{name}={_hidden(value)}"
    return _url_shown(word) if URL.search(word) else redact(word)


def _url_shown(url: str) -> str:
    def shown(part: re.Match[str]) -> str:
        name = part["name"] or ""
        return name + _hidden(part[0].removeprefix(name))

    return redact(SECRET_IN_URL.sub(shown, url))


def _hidden(value: str) -> str:
    """A value that only names a variable gives nothing away."""
    reference = REFERENCE.fullmatch(value.removeprefix("Bearer "))
    return value if reference and not reference["default"] else HIDDEN
