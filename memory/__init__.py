"""A repository's memory: core, sessions and facts, kept locally and searched without a language model.

>>> with Memory.open(".") as memory:
...     memory.remember("Releases are on Fridays.")
...     hits = memory.recall("When do we ship?")

`__all__` is what later releases keep: `Memory`, its errors, and the types that its public methods take and return.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from memory.errors import InputError, MemError, StoreError
from memory.types import (
    Citation,
    Edge,
    Hit,
    Imported,
    Kind,
    Mode,
    Origin,
    Receipt,
    Relation,
    Role,
    Scope,
    Session,
    Status,
    Story,
)

if TYPE_CHECKING:
    from memory.api import Memory
    from memory.forget.target import Target
    from memory.index import DEFAULT_EMBEDDER as DEFAULT_EMBEDDER
    from memory.recall.request import Search as Search
    from memory.recall.terms import matches as matches
    from memory.team.client import Team
else:
    _MODULES = {
        "Memory": "api",
        "Target": "forget.target",
        "DEFAULT_EMBEDDER": "index",
        "Search": "recall.request",
        "matches": "recall.terms",
        "Team": "team.client",
    }

    def __getattr__(name: str) -> object:
        """These load at first use, since a hook that only checks a rule needs none of them."""
        if name not in _MODULES:
            raise AttributeError(f"module 'memory' has no attribute {name!r}")
        return getattr(import_module(f"memory.{_MODULES[name]}"), name)


__all__ = [
    "Citation",
    "Edge",
    "Hit",
    "Imported",
    "InputError",
    "Kind",
    "MemError",
    "Memory",
    "Mode",
    "Origin",
    "Receipt",
    "Relation",
    "Role",
    "Scope",
    "Session",
    "Status",
    "StoreError",
    "Story",
    "Target",
    "Team",
]
