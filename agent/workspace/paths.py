"""Where the coding tools work, and which paths they may reach."""

import os
from dataclasses import dataclass
from pathlib import Path

from agent.cancel import NEVER, CancelToken
from agent.context.builder import RESULT_CHARACTERS
from agent.tool import ToolError
from agent.workspace.git import is_same
from agent.workspace.jobs import Jobs
from agent.workspace.permissions import Permissions
from agent.workspace.sandbox.sandbox import Sandbox
from memory.sessions.undo_log import UndoLog
from memory.text.encoding import storable


@dataclass(frozen=True)
class Location:
    path: Path
    """Absolute, with no symlink in it."""
    name: str
    """Relative to the root if it is inside, else absolute."""
    inside: bool

    @property
    def in_git(self) -> bool:
        return ".git" in self.name.lower().split("/")

    def __str__(self) -> str:
        return storable(self.name)


class Workspace:
    def __init__(self, root: Path, home: Path, permissions: Permissions, undo_log: UndoLog) -> None:
        """`home` is MEM_HOME, which no file tool touches."""
        self.root = root.resolve()
        self.home = home.resolve()
        self.permissions = permissions
        self.undo_log = undo_log
        self.cancel: CancelToken = NEVER
        self.result_limit = RESULT_CHARACTERS
        self.page_limit = 0
        """In a large window, a page of a file may be longer than other results."""
        self.web_pages: dict[str, str] = {}
        """By URL, the last few, so that reading on needs no new request."""
        self.readable: tuple[Path, ...] = ()
        """Folders outside the root that may be read unasked: those of the user's skills."""
        self.jobs = Jobs()
        self.sandbox: Sandbox | None = None

    def begin_turn(self, cancel: CancelToken = NEVER) -> None:
        """What is changed from now on is undone together."""
        self.cancel = cancel
        self.undo_log.begin_turn()

    def locate(self, given: str) -> Location:
        """Where a path from the model really leads."""
        if not given or storable(given) != given:
            raise ToolError(f"{given!a} is not a path. Give one relative to the repository's root.")
        spelled = Path.home() / given[2:] if given.startswith("~/") else self.root / given
        path = Path(os.path.realpath(self.sandbox.real_path(spelled) if self.sandbox else spelled))
        # At a loop `realpath` gives up, and leaves the symlinks after it unresolved.
        if any(map(os.path.islink, (path, *path.parents))):
            raise ToolError(f"{given} leads through a loop of symlinks.")
        if any(is_same(folder, self.home) for folder in (path, *path.parents)):
            raise ToolError(f"{given} is in mem's own folder, which file tools never touch. Use the memory tools.")
        inside = path.is_relative_to(self.root)
        return Location(path, str(path.relative_to(self.root) if inside else path), inside)

    def locate_to_read(self, given: str) -> Location:
        place = self.locate(given)
        if not (place.inside or self._is_temporary(place) or any(map(place.path.is_relative_to, self.readable))):
            self.permissions.require_outside_read(str(place))
        return place

    def is_ordinary(self, place: Location) -> bool:
        """Whether accepting edits covers it. With a sandbox, that is just what a command in it could write."""
        if place.in_git or (self.sandbox and self.sandbox.protects(place.path)):
            return False
        return place.inside or self._is_temporary(place)

    def _is_temporary(self, place: Location) -> bool:
        return self.sandbox is not None and place.path.is_relative_to(self.sandbox.policy.temporary)
