"""Talking to Chroma, which runs in a child process.

There its slow import overlaps with ours, it sees neither a repository's `.env` nor our environment, and a crash on a
damaged index is an error like any other.
"""

import atexit
import os
import pickle
import selectors
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from memory.text.shorten import one_line

SCRIPT = Path(__file__).with_name("server.py")
PASSED_ON = ("PATH", "HOME", "TMPDIR", "LANG", "LC_", "PYTHON", "LD_", "DYLD_", "SSL_CERT_")
HELD_BACK = "PYTHONPATH"
"""It names the user's own modules, and one called `numpy` or `queue` would be run in place of the library."""
WIPED_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.perturb=255:glibc.malloc.tcache_count=0", "MallocScribble": "1"}
"""For Linux and macOS. Chroma writes a new index's unused room to disk as it got it from `malloc`, so other segments'
vectors would end up there, forgotten ones too."""
PATIENCE_SECONDS = 120


class ChromaError(Exception):
    """Chroma failed at what it was asked."""


class ChromaUnavailableError(ChromaError):
    """Chroma could not be asked, which says nothing about any segment."""


class ChromaRefusedError(ChromaError):
    """A server failed at what it was asked."""


class ChromaTimeoutError(ChromaError):
    """No answer came in time."""


class Worker:
    """Serves one request at a time, from any thread. After a failure of its own the next request gets a new process."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._ready = False
        self._lock = threading.RLock()
        self.started = False
        """Something has asked for it, so a search need not spare the cost of starting it."""
        self.writing = False
        """A write can take seconds, which a search should not wait for."""
        self.unavailable = False
        """The last try to start it failed."""

    @property
    def can_search(self) -> bool:
        return self.started and not self.writing and not self.unavailable

    def start(self) -> None:
        """Have Chroma imported by the time that it is needed. Never waits; a failure shows at the first request."""
        if self._lock.acquire(blocking=False):
            try:
                with suppress(OSError):
                    self._spawn()
            finally:
                self._lock.release()

    def stop(self) -> None:
        process, self._process, self._ready = self._process, None, False
        if process:
            with suppress(OSError), process:
                process.kill()

    def write(self, folder: Path, vectors: dict[int, bytes]) -> int:
        self.writing = True
        try:
            return int(self.ask("write", folder.absolute(), list(vectors), b"".join(vectors.values())))
        finally:
            self.writing = False

    def nearest(self, folders: list[Path], vector: bytes, count: int) -> list[dict[int, float]]:
        return list(self.ask("nearest", [folder.absolute() for folder in folders], vector, count))

    def read(self, folder: Path) -> dict[int, bytes]:
        return dict(self.ask("read", folder.absolute()))

    def ask(self, name: str, *arguments: object, seconds: float = PATIENCE_SECONDS) -> Any:
        """The time that Chroma takes to start is not counted in `seconds`."""
        with self._lock:
            try:
                process = self._await_ready()
                _send(process, name, *arguments)
                return _receive(process, seconds)
            except ChromaRefusedError:
                raise
            except BaseException:
                # After Ctrl-C too: the answer that is on its way would be taken for the next one's.
                self.stop()
                raise

    def _await_ready(self) -> subprocess.Popen[bytes]:
        try:
            process = self._spawn()
            if not self._ready:
                _receive(process)
                self._ready = True
        except (OSError, ChromaError) as error:
            self.unavailable = True
            raise ChromaUnavailableError(str(error)) from error
        self.unavailable = False
        return process

    def _spawn(self) -> subprocess.Popen[bytes]:
        self.started = True
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = launch()
            _send(self._process, "ready")
        return self._process


def launch() -> subprocess.Popen[bytes]:
    passed_on = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON) and name != HELD_BACK}
    return subprocess.Popen(
        [sys.executable, "-P", SCRIPT],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=SCRIPT.parent,
        env=passed_on | WIPED_HEAP,
        start_new_session=True,
    )


def _send(process: subprocess.Popen[bytes], name: str, *arguments: object) -> None:
    assert process.stdin
    # A process that has died shows when its answer is read.
    with suppress(BrokenPipeError):
        pickle.dump((name, arguments), process.stdin)
        process.stdin.flush()


def _receive(process: subprocess.Popen[bytes], seconds: float = PATIENCE_SECONDS) -> Any:
    assert process.stdout
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        if not selector.select(seconds):
            raise ChromaTimeoutError(f"no answer in {seconds} seconds")
    try:
        failure, result = pickle.load(process.stdout)
    except (EOFError, pickle.UnpicklingError) as error:
        raise ChromaError("its process ended") from error
    if failure:
        raise (ChromaRefusedError if result else ChromaError)(one_line(failure, 160))
    return result


WORKER = Worker()
TEAM_WORKER = Worker()
"""Chroma's client has no timeout, so a silent server is left by ending the process, which must not be the index's."""
atexit.register(WORKER.stop)
atexit.register(TEAM_WORKER.stop)
