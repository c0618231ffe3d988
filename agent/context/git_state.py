"""Telling the model the branch and what is uncommitted.

It is a note beside the user's message, added when it has changed. In the system message it would spoil the cache.
"""

import subprocess
from pathlib import Path

from agent.context.builder import in_view
from agent.context.quoting import quote
from memory import Origin, Role
from memory.sessions.journal import Journal
from memory.system.git import branch_of, run_git
from memory.text.encoding import decode
from memory.text.shorten import one_line

OPENING = "Git, as this turn starts: "
LISTED_FILES = 15
LONGEST_NAME = 100
PATIENCE_SECONDS = 0.5
"""The user is waiting, and in a very large repository `git status` takes longer than it is worth."""


def tell_git_state(journal: Journal, root: Path) -> None:
    branch = branch_of(root)
    place = f"on the branch {one_line(branch, LONGEST_NAME)}" if branch else "on a detached HEAD"
    note = f"{OPENING}{place}{_uncommitted(root)}"
    told = [m.text for m in in_view(journal.unpaged) if m.role is Role.NOTE and m.text.startswith(OPENING)]
    if told[-1:] != [note]:
        journal.add(Role.NOTE, note, Origin.INFERRED)


def _uncommitted(root: Path) -> str:
    command = ("-c", "core.quotePath=false", "status", "--porcelain", "--ignore-submodules=dirty")
    try:
        status = run_git(root, *command, seconds=PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return "."
    if status.returncode:
        return "."
    if not (lines := decode(status.stdout).splitlines()):
        return ", with nothing uncommitted."
    listed = [line[:LONGEST_NAME] for line in lines[:LISTED_FILES]]
    more = f"\nand {len(lines) - LISTED_FILES} more." if len(lines) > LISTED_FILES else ""
    return ", with these uncommitted:\n" + quote("\n".join(listed)) + more
