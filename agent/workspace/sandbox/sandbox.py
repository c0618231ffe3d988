"""A session's sandbox, whichever system it runs on."""

import os
import re
import sys
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from agent.workspace.sandbox.bubblewrap import Bubblewrap
from agent.workspace.sandbox.policy import Policy, UnavailableError, common_git_dir
from agent.workspace.sandbox.seatbelt import Seatbelt

MOVABLE_CACHES = {"XDG_CACHE_HOME": ".cache", "npm_config_cache": ".npm", "CCACHE_DIR": ".ccache"}
"""Where one can't be overlaid, its variable names an empty folder."""
PACKAGE_CACHES = (".cargo/registry", ".gradle", ".m2", "go/pkg/mod")
"""Without the network an empty one would be of no use, so these are overlaid or stay read-only."""
LAST_LINES = 6
REFUSAL = re.compile(
    r"read-only file system|operation not permitted|permission denied|resource busy|network is unreachable"
    r"|could(n't| not) (resolve|connect)|name resolution|name or service not known|nodename nor servname|dns error"
    r"|connection refused|(cannot|failed to) connect|no route to host|^bwrap: "
    r"|\b(EROFS|EPERM|EBUSY|EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED)\b",
    re.IGNORECASE | re.MULTILINE,
)


class Sandbox:
    def __init__(self, root: Path, home: Path) -> None:
        """`home` is MEM_HOME. Raises `UnavailableError`."""
        root = root.resolve()
        if Path.home().resolve().is_relative_to(root):
            raise UnavailableError("Commands could write to your whole home folder. Start mem in a project's folder.")
        movable = {name: Path(os.environ.get(name) or Path.home() / it) for name, it in MOVABLE_CACHES.items()}
        caches = [*movable.values(), *(Path.home() / name for name in PACKAGE_CACHES)]
        caches = sorted({path.resolve() for path in caches if path.is_dir()})
        with ExitStack() as closing:
            own = Path(closing.enter_context(TemporaryDirectory(prefix="mem-", ignore_cleanup_errors=True))).resolve()
            self.policy = Policy(root, common_git_dir(root), own / "tmp", home.resolve())
            self.policy.temporary.mkdir()
            self._system = Seatbelt(self.policy) if sys.platform == "darwin" else Bubblewrap(self.policy, caches, own)
            closing.callback(self._system.close)
            self._closing = closing.pop_all()
        moved = [name for name, path in movable.items() if path.resolve() not in self._system.overlaid]
        temporary = self.policy.temporary
        self.environment = {"TMPDIR": str(temporary)} | {name: str(temporary / MOVABLE_CACHES[name]) for name in moved}

    def close(self) -> None:
        self._closing.close()

    def wrapper(self, folder: Path) -> AbstractContextManager[list[str]]:
        """The words to put before a command that starts in `folder`. Leave the block only once all of it has ended."""
        return self._system.wrapper(folder)

    def real_path(self, path: Path) -> Path:
        return self._system.real_path(path)

    def protects(self, path: Path) -> bool:
        """In any case of its letters, as some file systems take them."""
        folded = Path(str(path).casefold())
        return any(folded.is_relative_to(str(it.path).casefold()) for it in self.policy.protected())


def seems_refused(output: str, *, failed: bool) -> bool:
    """`| tail` hides a failure, so the last lines count whatever the status."""
    return bool(REFUSAL.search(output if failed else "\n".join(output.splitlines()[-LAST_LINES:])))
