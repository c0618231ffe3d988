"""Telling memory's own words apart when they come back in another agent's transcript."""

import re

TAG = "mem_context"
SERVER = "mem"
"""The name under which `mem connect` adds the MCP server."""
OWN_TOOL = re.compile(rf"mcp_+{SERVER}_+(?P<name>recall|remember|show|core|history)")
OWN_COMMAND = re.compile(
    r"\s*(?:cd \S+ *&& *)?(?:\S*/)?mem +(?P<name>recall|show|core|history|list|why|review|sessions|export)\b"
    r"(?:[^;&\n]|>&)*\s*"
)
QUOTED_HIT = re.compile(r"^\[(m_\w+), \d{4}-\d\d-\d\d, .*\]\n(?:>.*\n?|\[It rests on .*\n)+", re.MULTILINE)


def marked(text: str) -> str:
    """In the tags by which the importers know to leave it out. No memory can close them early."""
    return f"<{TAG}>\n{text.replace(f'</{TAG}>', f'</ {TAG}>')}\n</{TAG}>"


def asks_memory(tool: str, command: str) -> str | None:
    """The name of mem's tool or subcommand, if this call of another agent's is one."""
    match = OWN_TOOL.fullmatch(tool) or OWN_COMMAND.fullmatch(command)
    return match["name"] if match else None
