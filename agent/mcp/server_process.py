"""A server's process. The SDK's own launcher takes seconds to stop one, and leaves behind what that started."""

import os
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from agent import AGENT_SHELL
from agent.mcp.config import Server
from agent.workspace.environment import child_environment
from agent.workspace.watchdog import Watchdog, signal_group
from memory.errors import MemError
from memory.types import Scope

GRACE_SECONDS = 0.3
"""For a server to exit, once it has closed its output or was told to."""


class Child:
    """A server's process, which has no terminal and can't outlive mem."""

    def __init__(self, server: Server, root: Path) -> None:
        # `python -m` and `npx` load code from the folder that they start in, and any repository could supply it.
        folder = root if server.scope is Scope.REPO else Path.home()
        if server.cwd:
            folder /= os.path.expanduser(server.cwd)  # noqa: PTH111 - Path's raises for an unknown user
            if not os.path.isdir(folder):  # noqa: PTH112 - Path's raises for a name that is too long
                raise MemError('Its "cwd" is not a folder. Fix its entry, and start mem again.')
        # A server has no use for mem's settings either.
        inherited = {k: v for k, v in child_environment().items() if k == "MEM_HOME" or not k.startswith("MEM_")}
        try:
            self._process = subprocess.Popen(
                server.command,
                cwd=folder if folder.is_dir() else "/",
                env={**inherited, **server.env, AGENT_SHELL: "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not valid text"
            raise MemError(f"Its command can't be started: {cause}. `mem mcp list` shows it.") from error
        assert self._process.stdin and self._process.stdout
        self.input, self.output = self._process.stdin, self._process.stdout
        self._lock = threading.Lock()
        self._watchdog = Watchdog(self._process.pid)

    def exit_status(self, patience: float | None) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(patience)
        return None

    def stop(self) -> None:
        """End it, and all that it started. Any thread may call this, any number of times."""
        with self._lock:
            if self._watchdog.is_watching:
                signal_group(self._process.pid, signal.SIGTERM)
                self.exit_status(GRACE_SECONDS)
                self._watchdog.kill_group()
                self.exit_status(GRACE_SECONDS)
