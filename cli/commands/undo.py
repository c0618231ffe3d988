"""`mem undo`"""

from typing import TYPE_CHECKING

from cli.bootstrap import open_memory
from cli.ui.console import say, warn

if TYPE_CHECKING:
    from agent.workspace.undo import Undone


def undo() -> None:
    """Put back the files that the last turn changed. Run it again to go back one more turn."""
    from agent.workspace.undo import undo_and_tell

    with open_memory() as memory:
        report_undo(undo_and_tell(memory))


def report_undo(undone: "Undone") -> None:
    for action, paths in (("restored", undone.restored), ("removed ", undone.removed)):
        for path in paths:
            say((f"{action} ", "dim"), path)
    for path, place in undone.kept.items():
        where = f"Kept {path}" if place == path else f"Kept the turn's version of {path} as {place}"
        warn(f"{where}: it may hold the only copy of something that undo does not cover. Delete it if it doesn't.")
    for path in undone.left:
        warn(f"Left the folder {path}: it holds files that undo does not cover.")
    for path in undone.uncovered:
        warn(f"Could not put back {path}: it is ignored by git, or too large for undo.")
