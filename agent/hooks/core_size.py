"""Telling the user, once, of a core file that is over its limit."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from agent.events import Event, Notice
from agent.hooks.base import LoopHooks
from memory import Memory, Scope


@dataclass
class CoreSizeWarning(LoopHooks):
    memory: Memory
    _told: set[Scope] = field(default_factory=set)

    def before_reply(self) -> Iterator[Event]:
        for scope in Scope:
            core = self.memory.core(scope)
            if scope not in self._told and (size := len(core.read().text)) > core.limit:
                self._told.add(scope)
                yield Notice(
                    f"The {scope} core has {size:,} characters, over its limit of {core.limit:,}. It is sent whole, "
                    "but takes no more lines until you shorten it with `mem core edit`."
                )
