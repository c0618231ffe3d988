"""What the REPL needs of a terminal, and what a terminal needs of the REPL."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from prompt_toolkit.completion import Completer

from cli.repl.history import StoredHistory
from cli.ui.permission import Asker
from cli.ui.plain import Display


@dataclass(frozen=True)
class ReplCallbacks:
    """The screen's thread calls these, so none of them may use the REPL's `Memory`."""

    history: StoredHistory
    completer: Completer
    commands: Callable[[], Collection[str]]
    status: Callable[[], tuple[str, str]]
    """The permission mode, and the rest of the status line."""
    next_mode: Callable[[], object]
    on_key: Callable[[], None]


class Terminal(Asker, Protocol):
    def read(self, once_shown: Callable[[], None]) -> str:
        """The next line. Raises `EOFError` at Ctrl-D."""

    def working(self) -> AbstractContextManager[Display]:
        """For the length of a turn."""

    def step_aside(self) -> None:
        """Leave the terminal to a command, until the next `read` or `working`."""

    def ring(self) -> None: ...

    def give_back(self, text: str = "") -> None:
        """Put a text into the input, with whatever is still queued."""
