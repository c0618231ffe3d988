"""What keeps memory current unasked: taking in commits, syncing, sleeping while the user is away, and indexing."""

from __future__ import annotations

import os
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from memory import MemError, Memory
from memory.types import Warn

if TYPE_CHECKING:
    from agent.events import Event
    from agent.llm.types import Model
    from memory.sync import SyncSettings

NEWEST_COMMITS = 2000
INDEXING_SECONDS = 5
"""How long a command goes on embedding before it exits. What an import has left over waits for the next one."""


def wrap_up(memory: Memory) -> None:
    """Put what a session or a command has written into the vector index."""
    memory.archive(INDEXING_SECONDS)


def take_in_commits(memory: Memory, stop: threading.Event) -> list[str]:
    """At the first start in a repository, returns the names of the other tools that have history here."""
    from memory.importers.discovery import discover

    is_first_start = not memory.newest_ids(1)
    if memory.place.is_git:
        memory.import_commits(NEWEST_COMMITS, stop)
    return list(dict.fromkeys(item.tool for item in discover(memory.place.root, os.environ))) if is_first_start else []


@contextmanager
def syncing(memory: Memory, settings: SyncSettings | None, warn: Warn) -> Iterator[None]:
    """Sync in the background as a session starts, and again when it has ended. Ctrl-C skips the wait for that."""
    if settings is None or not memory.is_user:
        yield
        return
    stop, said = threading.Event(), set[str]()

    def sync_once() -> None:
        for message in _sync(memory, settings, stop):
            if message not in said and not stop.is_set():
                said.add(message)
                warn(message)

    first = threading.Thread(target=sync_once, name="sync", daemon=True)
    first.start()
    try:
        yield
        with suppress(KeyboardInterrupt):
            first.join()
            sync_once()
    finally:
        stop.set()


def _sync(memory: Memory, settings: SyncSettings, stop: threading.Event) -> list[str]:
    """Returns what the user should be told."""
    from memory.sync.run import Options

    try:
        with memory.reopen() as own:
            return own.sync(settings, Options(stop=stop)).warnings
    except (MemError, OSError) as error:
        return [f"Memory was not synced. {error}"]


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
