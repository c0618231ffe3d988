"""Bringing what the user types during a turn to its next step."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

from agent.events import Event, Steered
from agent.hooks.base import LoopHooks
from agent.inbox import Inbox
from agent.llm.types import Reply


@dataclass
class Steering(LoopHooks):
    inbox: Inbox
    hear: Callable[[str], Iterator[Event]]
    """Stores a message as the user's at once, and gives the events of finding what goes with it."""

    def before_reply(self) -> Iterator[Event]:
        texts = self.inbox.take()
        try:
            while texts:
                events = self.hear(texts[0])
                yield Steered(texts.pop(0))
                yield from events
        finally:
            self.inbox.put_back(texts)

    def before_finish(self, reply: Reply) -> Generator[Event, None, bool]:
        yield from ()
        return bool(self.inbox.waiting)
