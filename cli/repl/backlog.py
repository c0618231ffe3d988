"""The lines that were entered and are not yet dealt with. The screen's thread adds them, the main one takes them."""

import threading
from collections import deque
from collections.abc import Callable
from itertools import filterfalse

from agent.inbox import Inbox
from cli.repl.lines import changes_the_session


class Backlog:
    def __init__(self, inbox: Inbox, is_message: Callable[[str], bool]) -> None:
        self._inbox = inbox
        self._is_message = is_message
        self._lines = deque[str]()
        self._changed = threading.Condition()
        self._is_steering = False
        self._ending: BaseException | None = None

    @property
    def for_the_next_step(self) -> tuple[str, ...]:
        return self._inbox.waiting

    @property
    def for_after_the_turn(self) -> tuple[str, ...]:
        with self._changed:
            return tuple(self._lines)

    def add(self, line: str) -> None:
        """A message that follows `/clear` is meant for the new session, and waits with it."""
        with self._changed:
            if self._is_steering and self._is_message(line) and not any(map(changes_the_session, self._lines)):
                self._inbox.put(line)
            else:
                self._lines.append(line)
                self._changed.notify()

    def start_steering(self) -> None:
        """Until `next` is called, messages go to the running turn."""
        with self._changed:
            self._is_steering, typed_ahead, self._lines = True, self._lines, deque()
            for line in typed_ahead:
                self.add(line)

    def next(self) -> str:
        """Wait for a line. A message that came too late for the last turn is first."""
        with self._changed:
            self._is_steering = False
            self._lines.extendleft(reversed(self._inbox.take()))
            while not self._lines:
                if self._ending:
                    raise self._ending
                self._changed.wait()
            return self._lines.popleft()

    def take_back(self) -> tuple[list[str], list[str]]:
        """All that waits: the messages, and the commands."""
        with self._changed:
            lines, self._lines = [*self._inbox.take(), *self._lines], deque()
        return list(filter(self._is_message, lines)), list(filterfalse(self._is_message, lines))

    def end(self, reason: BaseException) -> None:
        """No more lines will come, and `next` raises this."""
        with self._changed:
            self._ending = reason
            self._changed.notify()
