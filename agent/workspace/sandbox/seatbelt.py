"""The sandbox on macOS: a profile for `sandbox-exec`."""

import json
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from agent.workspace.sandbox.policy import Policy, UnavailableError
from memory.text.encoding import decode
from memory.text.shorten import one_line

PROGRAM = "/usr/bin/sandbox-exec"
BASE = """\
(version 1)
(deny default)
(allow file-read* process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))"""


class Seatbelt:
    overlaid: Sequence[Path] = ()

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        try:
            done = subprocess.run([PROGRAM, "-p", profile(policy), "/usr/bin/true"], capture_output=True, check=False)
        except OSError as error:
            raise UnavailableError(f"{PROGRAM} can't be started: {error.strerror}.") from error
        if done.returncode:
            cause = one_line(decode(done.stderr), 200)
            raise UnavailableError(f"sandbox-exec can't run here ({cause}). Is mem in a sandbox itself?")

    @contextmanager
    def wrapper(self, folder: Path) -> Iterator[list[str]]:
        yield [PROGRAM, "-p", profile(self._policy)]

    def real_path(self, path: Path) -> Path:
        return path

    def close(self) -> None:
        """Nothing lasts from one command to the next."""


def profile(policy: Policy) -> str:
    """Of two rules that match, the later one holds."""
    protected = [it.path for it in policy.protected()]
    above = {folder for path in (*protected, policy.hidden) for folder in path.parents if policy.can_write(folder)}
    return "\n".join(
        [
            BASE,
            f"(allow file-write* {_filters('subpath', (*policy.writable, policy.temporary))})",
            f"(allow network-bind network-inbound network-outbound {_filters('subpath', [policy.temporary])})",
            f"(deny file-write* {_filters('subpath', protected)})",
            f"(deny file-write-unlink {_filters('literal', sorted(above))})",
            f"(deny file-read* file-write* {_filters('subpath', [policy.hidden])})",
        ]
    )


def _filters(kind: str, paths: Iterable[Path]) -> str:
    return " ".join(f"({kind} {json.dumps(str(path), ensure_ascii=False)})" for path in paths)
