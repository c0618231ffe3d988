"""Running calls side by side on one thread.

A subagent spends nearly all its time waiting for its model, so only that waiting moves to other threads. The stores,
the tools and the questions to the user stay where they are, and need no locks.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TypeVar

from agent.cancel import NEVER, POLL_SECONDS, CancelToken
from agent.events import Event, Retrying, Stream, Text, ToolOutput
from agent.llm.types import Model, Reply, Request

Value = TypeVar("Value")
AT_ONCE = 4
"""Providers limit how fast one key may ask."""
PAUSE = ToolOutput("")
"""What a call yields when it has nothing to report, so that the others get their turn."""


def side_by_side(runs: Sequence[Generator[Event, None, Value]], at_once: int) -> Generator[Event, None, list[Value]]:
    """Take an event from each of the first few in turn, until all have ended. The values are in the order given."""
    values: dict[int, Value] = {}
    waiting = deque(enumerate(runs))
    with ExitStack() as stack:
        for run in runs:
            stack.enter_context(closing(run))
        while waiting:
            number, run = waiting.popleft()
            try:
                event = next(run)
            except StopIteration as end:
                values[number] = end.value
                continue
            waiting.insert(at_once - 1, (number, run))
            if not isinstance(event, ToolOutput) or event.text:
                yield event
    return [values[number] for number in range(len(runs))]


def in_background(work: Callable[[], Value]) -> Future[Value]:
    """Start `work` in a thread that can be abandoned. An executor's threads would keep mem from exiting."""
    outcome = Future[Value]()

    def settle() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # noqa: BLE001 - whoever reads the future raises it
            outcome.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return outcome


@dataclass(frozen=True)
class BackgroundModel:
    """A model that is asked in another thread. Its stream has empty text until the whole reply is there."""

    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def window(self) -> int:
        return self.model.window

    def stream(self, request: Request, cancel: CancelToken = NEVER) -> Generator[Event, None, Reply]:
        retries, abandon = deque[Event](), CancelToken()

        def ask() -> Reply:
            with Stream(self.model.stream(request, abandon)) as stream:
                retries.extend(event for event in stream if isinstance(event, Retrying))
            return stream.value

        reply = in_background(ask)
        try:
            # The calls that run side by side wait in turn, so each takes a share of the usual interval.
            while not wait([reply], POLL_SECONDS / AT_ONCE).done:
                cancel.check()
                yield retries.popleft() if retries else Text("")
            return reply.result()
        finally:
            abandon.cancel()
