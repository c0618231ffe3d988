"""The REPL in a terminal: the input and the status line stay up while a turn works.

The turn keeps the main thread, which owns the `Memory` and takes the signals. Keys are read in a second one.
"""

import asyncio
import itertools
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial

from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.key_binding.bindings.auto_suggest import load_auto_suggest_bindings
from prompt_toolkit.key_binding.key_bindings import KeyBindingsBase, merge_key_bindings
from rich.text import Text

from agent.cancel import Cancelled
from agent.inbox import Inbox
from cli.repl import layout
from cli.repl.backlog import Backlog
from cli.repl.editing import editing_keys
from cli.repl.lines import Meaning, meaning_of
from cli.repl.questions import Asked, Questions
from cli.repl.terminal import ReplCallbacks
from cli.ui.console import note, out, show_typed
from cli.ui.keyboard import take_typed_ahead
from cli.ui.pinned import Pinned
from cli.ui.plain import Display
from memory.text.encoding import storable

SPINNER_SECONDS = 0.1
TICKS_WHEN_IDLE = 10
CHORD_SECONDS = 1.0
CHORD_SECONDS_AT_WORK = 0.1
"""Esc also starts Alt-Enter and the like, so it interrupts only once no key has followed."""
UNWIND_SECONDS = 2.0
"""A second interrupt within this time would land in the clean-up after the first."""
EXIT = "/exit"
BELL, BRACKETED_PASTE_ON = "\a", "\x1b[?2004h"


class Screen:
    def __init__(self, callbacks: ReplCallbacks, inbox: Inbox) -> None:
        self._callbacks = callbacks
        self._backlog = Backlog(inbox, lambda line: meaning_of(line, callbacks.commands()) is Meaning.MESSAGE)
        self._buffer = Buffer(
            ThreadedCompleter(callbacks.completer),
            AutoSuggestFromHistory(),
            callbacks.history,
            name=DEFAULT_BUFFER,
            complete_while_typing=True,
        )
        self._questions = Questions(self._buffer)
        self._pinned = Pinned(layout.layout_of(self._buffer, self._above, self._status), self._keys(), self._end)
        self._pinned.app.key_processor.before_key_press += self._before_key
        self._frame: Callable[[], list[Text]] | None = None
        self._is_busy = False
        self._interrupted_at: float | None = None
        # Started in the background by a script, a process ignores this signal.
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def read(self, once_shown: Callable[[], None]) -> str:
        self._set_busy(False)
        self._callbacks.history.refresh()
        was_up = self._pinned.is_running
        self._start()
        if typed := take_typed_ahead():
            self._pinned.call(partial(self._buffer.insert_text, typed))
        self._pinned.call(self._load_history)
        if was_up:
            # To a program that drives mem, this says that the turn is over, as it does at any prompt.
            self._pinned.send(BRACKETED_PASTE_ON)
        once_shown()
        line = self._backlog.next()
        if line == EXIT:
            raise EOFError
        self._set_busy(True)
        show_typed(line)
        return line

    @contextmanager
    def working(self) -> Iterator[Display]:
        from cli.ui.live import LiveDisplay

        self._start()
        self._backlog.start_steering()
        display = LiveDisplay(on_change=self._pinned.app.invalidate, needs_gap=True)
        self._frame = display.frame
        try:
            yield display
        finally:
            self._frame = None
            self._pinned.call(self._questions.withdraw)
            display.close(is_complete=False)

    def step_aside(self) -> None:
        self._pinned.stop()

    def give_back(self, text: str = "") -> None:
        self._start()
        messages, commands = self._backlog.take_back()
        self._pinned.call(partial(self._surround_draft, [text, *messages] if text else messages, commands))

    def ring(self) -> None:
        self._pinned.send(BELL)

    def choose(self, question: str, choices: Mapping[str, str]) -> str:
        self.ring()
        return self._ask(Asked(question, choices))

    def ask_for_text(self, question: str) -> str:
        return self._ask(Asked(question, {}))

    def _ask(self, asked: Asked) -> str:
        if not self._pinned.call(partial(self._questions.show, asked)):
            raise Cancelled
        try:
            return asked.answer.result()
        except CancelledError:
            raise Cancelled from None

    def _start(self) -> None:
        if not self._pinned.is_running:
            self._pinned.start(self._start_ticking)

    def _set_busy(self, is_busy: bool) -> None:
        self._is_busy, self._interrupted_at = is_busy, None
        self._pinned.app.timeoutlen = CHORD_SECONDS_AT_WORK if is_busy else CHORD_SECONDS

    # All that follows runs in the screen's thread.

    def _keys(self) -> KeyBindingsBase:
        bindings, buffer, is_editing = KeyBindings(), self._buffer, has_focus(DEFAULT_BUFFER)
        is_empty = is_editing & Condition(lambda: not buffer.text)
        has_a_queue = Condition(lambda: bool(self._backlog.for_the_next_step or self._backlog.for_after_the_turn))
        bindings.add("escape", filter=is_editing)(self._escape)
        bindings.add("c-c", filter=is_editing)(self._control_c)
        bindings.add("c-d", filter=is_empty)(self._control_d)
        bindings.add("c-z")(lambda _: self._pinned.suspend())
        bindings.add("up", filter=is_empty & has_a_queue)(lambda _: self._take_back())
        for key in "yanYAN":
            is_on_offer = Condition(partial(lambda key: key in self._questions.keys, key.lower()))
            bindings.add(key, filter=is_editing & is_on_offer)(lambda event: self._questions.press(event.data))
        editing = editing_keys(self._callbacks, self._send, self._questions.note_paste)
        return merge_key_bindings([load_auto_suggest_bindings(), editing, bindings])

    def _before_key(self, _: object) -> None:
        self._questions.before_key()
        self._callbacks.on_key()

    def _send(self, buffer: Buffer) -> None:
        if not self._questions.enter() and (line := storable(buffer.text).rstrip()):
            buffer.reset(append_to_history=True)
            self._backlog.add(line)

    def _escape(self, _: KeyPressEvent) -> None:
        if self._buffer.complete_state:
            self._buffer.cancel_completion()
        elif self._is_busy:
            self._interrupt()
        else:
            self._take_back()

    def _control_c(self, _: KeyPressEvent) -> None:
        if self._is_busy:
            self._interrupt()
        elif self._buffer.text:
            self._buffer.reset(append_to_history=True)
        else:
            note("Ctrl-D or /exit leaves.")

    def _control_d(self, _: KeyPressEvent) -> None:
        if self._questions.keys:
            self._questions.answer("n", Document())
        elif self._questions.open:
            self._questions.enter()
        elif EXIT not in self._backlog.for_after_the_turn:
            self._backlog.add(EXIT)

    def _interrupt(self) -> None:
        """A real signal, since only that ends whatever call the main thread is blocked in."""
        if self._interrupted_at is not None and time.monotonic() - self._interrupted_at < UNWIND_SECONDS:
            return
        self._interrupted_at = time.monotonic()
        if self._questions.open:
            self._questions.withdraw()
        elif main := threading.main_thread().ident:
            signal.pthread_kill(main, signal.SIGINT)

    def _end(self, reason: BaseException) -> None:
        self._backlog.end(reason)
        self._questions.withdraw()

    def _take_back(self) -> None:
        self._surround_draft(*self._backlog.take_back())

    def _load_history(self) -> None:
        """A draft keeps its undo steps and its menu, and the history is then loaded when it is sent."""
        if not self._buffer.text:
            self._buffer.reset()

    def _surround_draft(self, before: list[str], after: list[str]) -> None:
        """Commands go last, where they can't make a command of the rest."""
        if before or after:
            draft = self._buffer.document
            text = "\n".join([*before, *filter(None, [draft.text]), *after])
            cursor = sum(len(line) + 1 for line in before) + draft.cursor_position if draft.text else len(text)
            self._buffer.reset(Document(text, cursor))

    def _start_ticking(self) -> None:
        async def tick() -> None:
            for count in itertools.count():
                await asyncio.sleep(SPINNER_SECONDS)
                if self._is_busy or count % TICKS_WHEN_IDLE == 0:
                    self._pinned.app.invalidate()

        self._pinned.app.create_background_task(tick())

    def _above(self) -> list[Text]:
        frame = self._frame
        work = layout.question_rows(self._questions) or (frame() if frame else self._pinned.unfinished_line())
        return [*work[-out().height :], Text(), *(layout.queued_rows(self._backlog) if self._is_busy else ())]

    def _status(self) -> Text:
        hint = "stop typing to answer" if self._questions.is_waiting_for_a_pause else "Esc interrupts"
        return layout.status_row(*self._callbacks.status(), hint if self._is_busy else "")
