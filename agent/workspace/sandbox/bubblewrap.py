"""The sandbox on Linux: a view of the file system and a network of its own, through bubblewrap."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from agent.workspace.sandbox import placeholders
from agent.workspace.sandbox.policy import Policy, Protected, UnavailableError
from agent.workspace.sandbox.sockets import host_sockets
from memory.text.encoding import decode
from memory.text.shorten import one_line

TMP, RUN = Path("/tmp"), Path("/run")
PROBE_SECONDS = 20
# Not --die-with-parent, which goes by the thread that started it, nor --new-session, which would leave the process
# group that mem ends. A command has no terminal anyway.
ISOLATION = ("--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")


class Bubblewrap:
    def __init__(self, policy: Policy, caches: Sequence[Path], private: Path) -> None:
        """`private` is a folder that no command can write to."""
        self._policy = policy
        self._in_use: list[list[Protected]] = []
        # Shown in each placeholder's place. `git clean` and `git stash -u` would fail to remove an empty folder.
        self._ignored = private / "placeholder"
        self._ignored.mkdir()
        (self._ignored / ".gitignore").write_text("# This folder is not real. It keeps the name from being used.\n*\n")
        self._program = _installed("bwrap", policy)
        if not self._program:
            raise UnavailableError("bubblewrap is not installed. Install the package `bubblewrap`.")
        self._kept_in_tmp = _needed_from_tmp(policy)
        self._holder: subprocess.Popen[bytes] | None = None
        self._start = [self._program, "--unshare-net"]
        self.overlaid: Sequence[Path] = ()
        """The caches that a command can write to. What it writes there is gone when it ends."""
        if fault := self._fault():
            raise UnavailableError(
                f"bubblewrap can't run here ({fault}). It needs user namespaces, which AppArmor or a container may "
                "have turned off."
            )
        self.overlaid = [cache for cache in caches if self._is_in_view(cache) and not policy.can_write(cache)]
        if self.overlaid and self._fault():  # Overlays came with bubblewrap 0.11.
            self.overlaid = ()
        self._share_network()

    @contextmanager
    def wrapper(self, folder: Path) -> Iterator[list[str]]:
        if self._holder and self._holder.poll() is not None:
            self.close()
            self._share_network()
        # A running job could swap a newly found path for a symlink just before it is mounted. It can't swap these.
        protected = next(iter(self._in_use), None) or self._policy.protected()
        self._in_use.append(protected)
        try:
            with placeholders.mount_points(self._policy, protected) as read_only:
                yield [*self._arguments(read_only), "--chdir", str(folder), "--"]
        finally:
            self._in_use.pop()

    def real_path(self, path: Path) -> Path:
        """Where the file is that commands know by this path, unless only the real /tmp has it."""
        top = _top_in_tmp(path)
        if top is None or top in self._kept_in_tmp:
            return path
        own = self._policy.temporary
        return own / path.relative_to(TMP) if os.path.lexists(own / top.name) or not os.path.lexists(top) else path

    def close(self) -> None:
        if self._holder:
            self._holder.communicate()
        self._holder, self._start = None, [self._program, "--unshare-net"]

    def _arguments(self, read_only: Sequence[Path]) -> list[str]:
        policy = self._policy
        words = [*self._start, *ISOLATION, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", *_empty_run()]
        words += ["--bind", str(policy.temporary), str(TMP), *_binds("--ro-bind-try", self._kept_in_tmp)]
        for cache in self.overlaid:
            words += ["--overlay-src", str(cache), "--tmp-overlay", str(cache)]
        # A mount point can't be renamed, so no folder above a protected path can be swapped for another.
        above = {folder for path in (*read_only, policy.hidden) for folder in path.parents if policy.can_write(folder)}
        words += _binds("--bind", sorted({policy.temporary, *policy.writable, *above}))
        for path in read_only:
            is_made_up = path.is_dir() and placeholders.is_placeholder(path)
            words += ["--ro-bind", str(self._ignored if is_made_up else path), str(path)]
        for socket in filter(self._is_in_view, host_sockets()):
            words += ["--ro-bind", os.devnull, str(socket)]
        if self._is_in_view(policy.hidden):
            words += ["--tmpfs", str(policy.hidden), "--remount-ro", str(policy.hidden)]
        return words

    def _is_in_view(self, path: Path) -> bool:
        if self._policy.can_write(path):
            return True
        is_replaced = path.is_relative_to(RUN) or path.is_relative_to("/dev")
        return not is_replaced and _top_in_tmp(path) in (None, *self._kept_in_tmp)

    def _share_network(self) -> None:
        """Give all commands one loopback, so that one can call a server that another started. A shell holds it."""
        if not (nsenter := _installed("nsenter", self._policy)):
            return
        namespaces = [self._program, "--unshare-user", "--unshare-net", "--dev-bind", "/", "/"]
        self._holder = subprocess.Popen(
            [*namespaces, "/bin/sh", "-c", "echo $$; read _"],
            env={},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._holder.stdout
        pid = self._holder.stdout.readline().decode().strip()
        self._start = [nsenter, f"--target={pid}", "--user", "--net", "--preserve-credentials", self._program]
        if self._fault():
            self.close()

    def _fault(self) -> str:
        """Why a command can't be run with the present settings; empty if it can."""
        command = [*self._arguments(()), "--chdir", "/", "/bin/sh", "-c", ":"]
        try:
            done = subprocess.run(
                command, env={}, stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_SECONDS, check=False
            )
        except OSError as error:
            return str(error)
        except subprocess.TimeoutExpired:
            return "it hangs"
        return (one_line(decode(done.stderr), 200) or f"exit {done.returncode}") if done.returncode else ""


def _installed(name: str, policy: Policy) -> str:
    """Never one in the work tree, such as in its `.venv/bin`: a command could have put it there."""
    folders = [it for it in os.get_exec_path() if it.startswith("/") and not policy.can_write(Path(it).resolve())]
    return shutil.which(name, path=os.pathsep.join(folders)) or ""


def _binds(option: str, paths: Iterable[Path]) -> list[str]:
    return [word for path in paths for word in (option, str(path), str(path))]


def _empty_run() -> list[str]:
    """Services keep their sockets in /run. Its symlinks stay, since NixOS finds all its programs through one."""
    if not RUN.is_dir():
        return []
    links = [("--symlink", str(path.readlink()), str(path)) for path in RUN.iterdir() if path.is_symlink()]
    return ["--tmpfs", str(RUN), *(word for link in links for word in link)]


def _needed_from_tmp(policy: Policy) -> list[Path]:
    """Commands get a /tmp of their own. The real one's folders that hold the project, the home or a program stay."""
    named = [
        Path(path)
        for name, value in os.environ.items()
        if name.endswith(("PATH", "HOME", "_ENV", "_ROOT", "_PREFIX"))
        for path in re.findall(r"(?<![^:])/tmp/[^:]+", value)
    ]
    tops = {_top_in_tmp(path) for path in (policy.temporary, *policy.writable, *named)}
    return sorted(top for top in tops if top and top.is_dir())


def _top_in_tmp(path: Path) -> Path | None:
    return TMP / path.relative_to(TMP).parts[0] if TMP in path.parents else None
