"""What an open REPL does while the user types or is away: sync, take in commits, embed, and sleep."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from agent import upkeep
from cli.bootstrap import Opened, model_of
from cli.ui.console import err, note, warn
from cli.ui.progress import Meter
from memory import MemError, Memory

IDLE_SECONDS = 30
LOOK_SECONDS = 1
PATIENCE_SECONDS = 5
"""How long closing waits for a batch to be committed."""


class Background:
    """One thread, with its own connection to the store. It gives way as soon as a turn starts."""

    def __init__(self) -> None:
        self._doing = ""
        self._meter: Meter | None = None
        self.slept = ""
        """What sleep cost, until that is reported."""
        self._untold = deque[Callable[[], None]]()
        self._opened: Opened
        self._thread: threading.Thread | None = None
        self._give_way = threading.Event()
        self._closed = threading.Event()
        self._last_key = time.monotonic()
        self._should_embed = True
        self._idle_sleep = upkeep.IdleSleep(warn)
        self._is_asleep = False
        self._sync: upkeep.BackgroundSync | None = None
        self._sync_warnings = deque[str]()

    @property
    def status(self) -> str:
        return "sync has a message, shown after your next line" if self._sync_warnings else self._doing

    def progress(self, label: str, done: int, total: int | None) -> None:
        if (meter := self._meter) and threading.current_thread() is not self._thread:
            meter(label, done, total)
        elif done == total:
            self._doing = ""
        else:
            self._doing = f"{label.lower()} {done / total:.0%}" if total else label.lower()

    @contextmanager
    def progress_on_a_bar(self) -> Iterator[None]:
        """For the length of a command that has the terminal to itself, and so no status line."""
        self._meter = meter = Meter()
        try:
            yield
        finally:
            self._meter = None
            meter.close()

    def resume(self, opened: Opened) -> None:
        """The prompt is up."""
        self._opened, self._should_embed = opened, True
        self.note_key()
        self._give_way.clear()
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="background", daemon=True)
            self._thread.start()
        if self._sync:
            self._sync.pass_on_erasures()
        elif (settings := opened.settings.sync) and opened.memory.is_user:
            self._sync = upkeep.BackgroundSync(opened.memory, settings, self._sync_warnings.append, self._embed_soon)

    def pause(self) -> None:
        self._give_way.set()

    def report(self) -> None:
        """Print what sleep and sync have to say. It waits for the user's next line, so that their typing stays put."""
        self.slept = ""
        while self._untold:
            self._untold.popleft()()
        while self._sync_warnings:
            warn(self._sync_warnings.popleft())

    def note_key(self) -> None:
        self._last_key = time.monotonic()

    def close(self) -> None:
        self._closed.set()
        self.pause()
        if self._thread and not self._is_asleep:
            self._thread.join(PATIENCE_SECONDS)
        if self._sync:
            _finish(self._sync)

    def _embed_soon(self) -> None:
        self._should_embed = True

    def _run(self) -> None:
        try:
            with self._opened.memory.reopen() as memory:
                self._take_in_commits(memory)
                while not self._closed.is_set():
                    self._work(memory)
                    self._closed.wait(LOOK_SECONDS)
        except (MemError, OSError) as error:
            warn(f"Work in the background has stopped. {error}")

    def _take_in_commits(self, memory: Memory) -> None:
        """Embedding and sleep need no git, so they go on if this fails."""
        try:
            if tools := upkeep.take_in_commits(memory, self._closed):
                note(f"There is history from {' and '.join(tools)} here. /import brings it in.")
        except MemError as error:
            warn(f"Commits were not imported. {error}")

    def _work(self, memory: Memory) -> None:
        if self._give_way.is_set():
            return
        if self._should_embed:
            self._should_embed = False
            memory.embed(stop=self._give_way)
            self._doing = ""
        settings = self._opened.settings
        can_sleep = settings.sleep == "auto" and (settings.sleep_model or settings.model)
        if can_sleep and self._is_idle() and self._idle_sleep.is_due(memory):
            self._sleep(memory)

    def _sleep(self, memory: Memory) -> None:
        from agent.events import Remembered, Replied, Usage
        from cli.ui.plain import Display
        from cli.ui.spending import spending

        settings, usage, display = self._opened.settings, Usage(), Display(err(), prints_answer=False)
        display.command_mark = "/"
        self._is_asleep, self._doing = True, "sleeping"
        try:
            with closing(self._idle_sleep.run(memory, model_of(settings, settings.sleep_model))) as events:
                for event in events:
                    if isinstance(event, Replied):
                        usage += event.usage
                        self._opened.spent.append(event.usage)
                        self._doing = f"sleeping, {spending(usage)}"
                    elif isinstance(event, Remembered):
                        self._untold.append(partial(display.show, event))
                    if not self._is_idle():
                        break
        finally:
            self.note_key()  # The next try waits for another idle spell.
            self._is_asleep, self._should_embed, self._doing = False, True, ""
        if usage.input_tokens:
            self.slept = f"slept for {spending(usage)}"
            self._untold.append(partial(note, f"Slept for {spending(usage)} while you were away."))

    def _is_idle(self) -> bool:
        return not self._give_way.is_set() and time.monotonic() - self._last_key > IDLE_SECONDS


def _finish(sync: upkeep.BackgroundSync) -> None:
    with suppress(KeyboardInterrupt):
        if sys.exception():  # Such as a closed terminal, where nobody can press Ctrl-C.
            sync.finish(PATIENCE_SECONDS)
        elif not sync.finish(LOOK_SECONDS):
            note("Syncing. Ctrl-C leaves the rest for next time.")
            sync.finish(None)
    sync.stop()
