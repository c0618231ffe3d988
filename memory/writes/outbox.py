"""All or none across two stores, which SQLite can only commit one after the other.

The repository's store commits first, with a note of what the global one is about to commit. The global one commits a
receipt for that note. So a note without a receipt is what a crash left undone, and the next start carries it out.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress

from memory.errors import InputError, StoreError
from memory.home.stores import UNFINISHED, Stores
from memory.types import Scope
from memory.writes import operations
from memory.writes.operations import Written

PREFIX = f"{UNFINISHED}write "


def post(stores: Stores, done: Iterable[Written], author: str) -> None:
    """The last thing to do in the `operations.transaction` in which these were carried out."""
    owed = [written.write for written in done if written.write.scope is Scope.GLOBAL and written.is_made]
    if owed and stores.repo.db.has_changes:
        key, shared = PREFIX + os.urandom(8).hex(), stores[Scope.GLOBAL].db
        stores.repo.db.put(key, json.dumps([author, *map(operations.to_json, owed)]))
        shared.put(key, "received")
        shared.after_commit(lambda: _drop(stores, key))


def deliver(stores: Stores) -> None:
    """Carry out the notes that have no receipt, and drop them all."""
    for key in stores.repo.db.notes(PREFIX):
        try:
            _carry_out(stores, key)
        except InputError as error:
            stores.warn(f"An interrupted write to global memory no longer fits, and was dropped. {error}")
        _drop(stores, key)


def _drop(stores: Stores, key: str) -> None:
    with suppress(StoreError):  # The writes are made, and the next start can drop their note as well.
        for scope in (Scope.REPO, Scope.GLOBAL):
            stores[scope].db.put(key, None)


def _carry_out(stores: Stores, key: str) -> None:
    shared = stores[Scope.GLOBAL].db
    with operations.transaction(stores):
        if (note := stores.repo.db.get(key)) and not shared.get(key):
            author, *owed = json.loads(note)
            for write in map(operations.from_json, owed):
                operations.apply(stores, write, author)
            shared.put(key, "received")
