"""The same memory on each of one person's machines.

Each store has a channel in the remote, a folder or a Postgres database that need not be trusted. A machine adds
encrypted batches of export records to it, and merges the batches that it does not know yet. Merging one twice
changes nothing.

- A batch has a random id, and names the batches that it builds on. No machine has a counter or a file of its own, so
  a copied home, a restored backup and a killed sync need no special care.
- A whole batch has all of a store, with the notices of its erasures, and stands in for all that its writer had merged.
- A batch's name tells which erasures its writer knew. Whoever finds one that was written without them publishes a whole
  batch and deletes the others. So the remote ends up clean, whoever wrote the text and whenever a file arrives.

This file imports only what every command has loaded already.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum

from memory.errors import MemError
from memory.home.location import Place


class SyncError(MemError):
    """The remote or the key can't be used. Nothing is lost, and a later sync goes on from here."""


class WrongKeyError(SyncError):
    """The remote was set up with another passphrase."""


@dataclass(frozen=True)
class SyncSettings:
    url: str = field(repr=False)
    """A folder, or a Postgres URL."""
    key: str | None = field(default=None, repr=False)
    """By default, the one in the OS keyring."""
    name_of: Callable[[Place], str | None] = lambda _: None
    """What the user has said that a repository is known by, if not by its root commit."""


class Answer(Enum):
    """The user's answer to an erasure of a whole store or of many sessions, from another machine."""

    WAIT = "wait"
    ERASE = "erase"
    KEEP = "keep"
    """Keep what this machine has, and send it back to the others."""


@dataclass(frozen=True)
class WideErasure:
    id: str
    store: str
    """As a person would name it."""
    counts: dict[str, int]
    """What it would take from this machine."""


Decide = Callable[[WideErasure], Answer]


@dataclass
class Synced:
    sent: int = 0
    received: int = 0
    """Each counts memories, pending writes, core lines and erasures."""
    erased: int = 0
    """How many things went from this machine, because another one had forgotten them."""
    conflicts: list[tuple[str, ...]] = field(default_factory=list)
    """The versions of each core line that two machines changed. Core has them all."""
    waiting: list[WideErasure] = field(default_factory=list)
    """Their stores were not synced."""
    unreadable: list[str] = field(default_factory=list)
    """Files that are half copied, damaged or foreign, or that build on one that is. The next sync tries again."""
    skipped: list[str] = field(default_factory=list)
    """For each store that was not synced, why not."""
    not_synced: tuple[str, ...] = ()
    """The machines that have not synced since something was forgotten."""
    is_new_place: bool = False
    """No machine had synced through the remote before."""
    other_keys: tuple[str, ...] = ()
    """The key files of machines that began with another passphrase, before this one's had been copied to them."""

    @property
    def warnings(self) -> list[str]:
        """What the user has to look into."""
        conflicts = [
            "Two machines changed the same line of core, and core has kept each version. Remove the one that is wrong "
            "with `mem core edit`:" + "".join(f"\n  {version}" for version in versions)
            for versions in self.conflicts
        ]
        waiting = [
            f"Another machine has erased much or all of {erasure.store}, which does not sync until you decide. "
            "`mem sync --yes` erases that here too, and `mem sync --keep` sends it back."
            for erasure in self.waiting
        ]
        unreadable = (
            "These are half copied, damaged or foreign, or follow one that is. The next sync tries them again. If one "
            "stays so, run `mem sync --full` on the machine that wrote it, or delete it if none did:"
        )
        names = "".join(f"\n  {name}" for name in self.unreadable)
        other_keys = [
            "Another machine has set up the sync folder or database with another key, so the two don't sync. "
            f"Use the same MEM_SYNC_KEY on both. If you keep this machine's key, then delete {file}."
            for file in self.other_keys
        ]
        return [*conflicts, *waiting, *other_keys, *([unreadable + names] if names else [])]


def not_yet_erased(machines: Iterable[str]) -> str:
    return f"Not yet erased on: {', '.join(machines)}. Each erases it when it next syncs this memory."
