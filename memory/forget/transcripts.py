"""The transcripts of other agents that hold what is erased. They are those agents' files, and are only named."""

import os
import time
from pathlib import Path

from memory.forget.plan import Plan
from memory.home.stores import Stores
from memory.store import hosts
from memory.types import Scope

UNWRITTEN_SECONDS = 3600
"""A host may not have made the file of a session that has just begun. An older one that is missing was deleted."""


def transcripts_with(stores: Stores, plan: Plan) -> tuple[Path, ...]:
    """Those that were given it, and those that it came from; most recently active first."""
    references = [cut.entry.id for cut in plan.cuts]
    sessions: list[hosts.Key] = []
    for part in plan.stores:
        name, said_in = part.store.folder.name, {cut.entry.session or "" for cut in part.cuts.values()}
        references += [*part.pending, *(hosts.core_reference(name, number) for number in part.revisions)]
        sessions += [(name, *origin) for origin in hosts.origins_of(part.store.db, said_in)]
    found = hosts.given_any(stores[Scope.GLOBAL].db, references, sessions)
    since = time.time() - UNWRITTEN_SECONDS
    paths = (each.path for each in found if each.path and (each.active > since or os.path.lexists(each.path)))
    return tuple(dict.fromkeys(paths))
