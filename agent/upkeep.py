"""What keeps memory current unasked: taking in commits, syncing, sleeping while the user is away, and indexing."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING

from memory import MemError, Memory
from memory.sync import SyncSettings, not_yet_erased
from memory.types import Warn

if TYPE_CHECKING:
    from agent.events import Event
    from agent.llm.types import Model

NEWEST_COMMITS = 2000
INDEXING_SECONDS = 5
"""How long a command goes on embedding before it exits. What an import has left over waits for the next one."""


def wrap_up(memory: Memory) -> None:
    """Put what a session or a command has written into the vector index."""
    memory.archive_if_due(INDEXING_SECONDS)


def take_in_commits(memory: Memory, stop: threading.Event) -> list[str]:
    """At the first start in a repository, returns the names of the other tools that have history here."""
    from memory.importers.discovery import discover

    is_first_start = not memory.newest_ids(1)
    if memory.place.is_git:
        memory.import_commits(NEWEST_COMMITS, stop)
    return list(dict.fromkeys(item.tool for item in discover(memory.place.root, os.environ))) if is_first_start else []


class BackgroundSync:
    """Syncs on a thread of its own: as a session starts, when something was forgotten in it, and at its end."""

    def __init__(self, memory: Memory, settings: SyncSettings, warn: Warn, on_received: Callable[[], None]) -> None:
        """That thread calls `warn`, once for each thing that the user should know, and `on_received`."""
        self._memory, self._settings, self._warn, self._on_received = memory, settings, warn, on_received
        self._said: set[str] = set()
        self._is_wanted, self._is_ending, self._stop = threading.Event(), threading.Event(), threading.Event()
        self._is_wanted.set()
        self._thread = threading.Thread(target=self._run, name="sync", daemon=True)
        self._thread.start()

    def pass_on_erasures(self) -> None:
        if self._memory.has_unsent_erasures:
            self._is_wanted.set()

    def finish(self, seconds: float | None) -> bool:
        """Sync for the last time, and return whether that ended within `seconds`. Call it again to wait longer."""
        if not self._is_ending.is_set():
            self._is_ending.set()
            self._is_wanted.set()
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def stop(self) -> None:
        """The next sync goes on from wherever this one has got to."""
        self._stop.set()

    def _run(self) -> None:
        is_last = False
        while not is_last:
            self._is_wanted.wait()
            self._is_wanted.clear()
            is_last = self._is_ending.is_set()
            try:
                self._sync()
            except (MemError, OSError) as error:
                self._tell(f"Memory was not synced. {error}")
                # Whoever is leaving should not wait twice for a place that does not answer.
                is_last = self._is_ending.is_set()

    def _sync(self) -> None:
        from memory.sync.run import Options

        with self._memory.reopen() as memory:
            has_forgotten = memory.has_unsent_erasures
            result = memory.sync(self._settings, Options(stop=self._stop))
        if result.received:
            self._on_received()
        # Nobody expects a folder that is no repository to sync.
        for message in (*(result.skipped if memory.place.is_git else ()), *result.warnings):
            self._tell(message)
        if has_forgotten and result.not_synced:
            self._tell(not_yet_erased(result.not_synced))

    def _tell(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._warn(message)


class IdleSleep:
    """Sleep that nobody asked for. It gives up for good once it fails, or has spent the day's budget."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._may_sleep = True

    def is_due(self, memory: Memory) -> bool:
        return self._may_sleep and memory.sleep_queue().is_worth_an_idle_sleep()

    def run(self, memory: Memory, model: Model) -> Generator[Event, None, None]:
        from agent.sleep import sleep
        from memory.sessions.sleep_queue import AlreadyAsleepError

        try:
            yield from sleep(memory, model, idle=True)
            self._may_sleep = not self.is_due(memory)
        except AlreadyAsleepError:
            return
        except MemError as error:
            self._may_sleep = False
            self._warn(f"Sleep has stopped, and nothing is lost. {error}")
