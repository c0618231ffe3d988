"""`mem acp`"""

import os
import stat
import sys
from typing import Annotated, TextIO

from typer import Option

from cli.commands.options import allowed
from memory import InputError

ZED_SETTING = '{"agent_servers": {"mem": {"type": "custom", "command": "mem", "args": ["acp"]}}}'


def acp(
    model: Annotated[str | None, Option("--model", "-m", metavar="NAME", help="Any litellm model name.")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Start each session with edits and commands allowed.")] = False,
    read_only: Annotated[bool, Option("--read-only", help="Allow neither edits nor commands.")] = False,
    sandbox: Annotated[
        bool | None, Option(help="Edit and run commands unasked, with no network and no writes outside the work tree.")
    ] = None,
) -> None:
    """Be an editor's assistant, over the Agent Client Protocol."""
    allow = allowed(yes=yes, read_only=read_only)
    if not (_is_pipe(sys.stdin) and _is_pipe(sys.stdout)):
        raise InputError(f"An editor starts `mem acp`, and talks to it through pipes. Zed's setting is:\n{ZED_SETTING}")
    from agent.launch import Launch
    from cli.acp.server import serve

    serve(Launch(allow=allow), {"model": model, "sandbox": sandbox})


def _is_pipe(stream: TextIO | None) -> bool:
    """Node gives its children sockets instead."""
    return stream is not None and stat.S_IFMT(os.fstat(stream.fileno()).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK)
