"""Running a shell command so that it can neither hang mem nor outlive it."""

import os
import selectors
import shutil
import signal
import subprocess
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from agent.cancel import POLL_SECONDS, CancelToken
from agent.events import ToolOutput
from agent.workspace.process_output import Transcript
from agent.workspace.watchdog import Watchdog, signal_group

GRACE_SECONDS = 0.2
"""How long a command has to clean up after SIGTERM, and its last output has to arrive after the shell exits."""
CHUNK_BYTES = 65_536


class ProcessGroup:
    """A shell with no terminal and no input, and all that it starts."""

    def __init__(self, command: str, cwd: Path, env: Mapping[str, str] | None, wrapper: Sequence[str] = ()) -> None:
        """`wrapper` is the start of a command line that runs the rest in a sandbox."""
        self.shell = subprocess.Popen(
            [*wrapper, shutil.which("bash") or "/bin/sh", "-c", "--", command],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert self.shell.stdout
        self._pipe = self.shell.stdout
        self._is_open = True
        self.is_sandboxed = bool(wrapper)
        # bubblewrap's first process holds the pipe until all the others have ended. Then it stays in the group
        # until the system reaps it, which in a container may be never.
        self._ends_with_pipe = any(Path(word).name == "bwrap" for word in wrapper)
        self._watchdog = Watchdog(self.shell.pid)

    @property
    def status(self) -> str | None:
        """How the shell ended; None while it runs."""
        if (code := self.shell.poll()) is None:
            return None
        return f"exit {code}" if code >= 0 else f"killed by signal {-code}"

    def follow(self, seconds: float, cancel: CancelToken) -> Generator[ToolOutput, None, str]:
        """Yield output until the shell exits or time is up, and return it all. An interruption ends the group."""
        transcript = Transcript()
        try:
            for data in self._output(seconds):
                cancel.check()
                if text := transcript.add(data) if data else transcript.unfinished_line(final=False):
                    yield ToolOutput(text)
            if text := transcript.unfinished_line(final=True):
                yield ToolOutput(text)
        except BaseException:
            self.end()
            raise
        return transcript.text()

    def rest(self) -> Iterator[bytes]:
        """The output until nothing is left running. Empty whenever the command is quiet for a moment."""
        while self.is_alive():
            yield self._read()
        yield from self._last_output()

    def lingers(self) -> bool:
        """Whether the shell has exited and left something running."""
        return self.status is not None and self.is_alive()

    def is_alive(self) -> bool:
        if self.status is None:
            return True
        return (self._is_open or not self._ends_with_pipe) and signal_group(self.shell.pid, 0)

    def end(self) -> None:
        """Stop whatever still runs. Only the thread that reads the output may call this."""
        try:
            if self.is_alive():
                signal_group(self.shell.pid, signal.SIGTERM)
                deadline = time.monotonic() + GRACE_SECONDS
                while self.is_alive() and time.monotonic() < deadline:
                    self._read()
        finally:
            if self.is_alive():
                signal_group(self.shell.pid, signal.SIGKILL)
            self.shell.wait()
            self._pipe.close()
            self._is_open = False
            if self._watchdog.is_watching:
                self._watchdog.dismiss()

    def _output(self, seconds: float) -> Iterator[bytes]:
        deadline = time.monotonic() + seconds
        while self.status is None and time.monotonic() < deadline:
            yield self._read()
        if self.status is not None:
            yield from self._last_output()

    def _last_output(self) -> Iterator[bytes]:
        # A child in the background may hold the pipe for ever, so its end is not waited for.
        patience = GRACE_SECONDS
        while self._is_open and patience > 0:
            started = time.monotonic()
            data = self._read()
            patience -= max(time.monotonic() - started, POLL_SECONDS / 10)
            yield data

    def _read(self) -> bytes:
        """The output that arrives within `POLL_SECONDS`, which may be none."""
        if self._is_open:
            with selectors.DefaultSelector() as selector:
                selector.register(self._pipe, selectors.EVENT_READ)
                if not selector.select(POLL_SECONDS):
                    return b""
            data = os.read(self._pipe.fileno(), CHUNK_BYTES)
            self._is_open = bool(data)
            return data
        if self.status is not None:
            time.sleep(POLL_SECONDS)
        with suppress(subprocess.TimeoutExpired):
            self.shell.wait(POLL_SECONDS)
        return b""
