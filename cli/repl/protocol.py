"""What a slash command may use of the REPL."""

from collections.abc import Generator
from contextlib import AbstractContextManager
from typing import Protocol

from agent.events import Event, Usage
from agent.launch import Assistant
from cli.bootstrap import Opened
from cli.settings import Settings
from memory import Memory


class Repl(Protocol):
    assistant: Assistant
    memory: Memory
    opened: Opened
    window_used: float | None
    is_done: bool

    @property
    def usage(self) -> Usage: ...
    def play(self, events: Generator[Event, None, None]) -> None: ...
    def step_aside(self) -> None: ...
    def showing_progress(self) -> AbstractContextManager[None]: ...
    def give_back(self, text: str) -> None: ...
    def switch_to(self, session: str | None) -> None: ...
    def use_settings(self, settings: Settings) -> None: ...
