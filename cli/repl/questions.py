"""Questions that are asked while the input line is open. A key answers one only if it is not part of typing."""

import asyncio
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

ALONE_SECONDS = 0.3
"""A key that nothing follows for this long does not start a word."""
PAUSE_SECONDS = 1.0
"""Longer than the gaps in anybody's typing, and long enough to notice a question."""
WORDS = {"yes": "y", "always": "a", "no": "n"}


@dataclass(frozen=True)
class Asked:
    text: str
    choices: Mapping[str, str]
    """What each key means. With none, the answer is a line of text."""
    answer: Future[str] = field(default_factory=Future)


def wait_after_a_key(seen_for: float, quiet_for: float, *, has_draft: bool) -> float | None:
    """For how many seconds a key must stay the last one to be an answer. None if it is text in any case."""
    if has_draft:
        return PAUSE_SECONDS if min(seen_for, quiet_for) >= PAUSE_SECONDS else None
    return ALONE_SECONDS if seen_for >= PAUSE_SECONDS else PAUSE_SECONDS


class Questions:
    """Belongs to the screen's thread. Every key goes into the input first, and an answer is taken out again."""

    def __init__(self, buffer: Buffer) -> None:
        self.open: Asked | None = None
        self._buffer = buffer
        self._shown_at = self._last_key = self._key_before = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._draft = Document()
        self._is_typed_since = False
        """Whether all that is in the input was typed after the question appeared."""

    @property
    def keys(self) -> Mapping[str, str]:
        return self.open.choices if self.open else {}

    @property
    def is_waiting_for_a_pause(self) -> bool:
        quiet_for = time.monotonic() - max(self._last_key, self._shown_at)
        return bool(self.keys and self._buffer.text and not self._timer and quiet_for < PAUSE_SECONDS)

    def show(self, asked: Asked) -> None:
        self.open, self._shown_at, self._is_typed_since = asked, time.monotonic(), False
        if not asked.choices:
            self._draft = self._buffer.document
            self._buffer.reset()

    def withdraw(self) -> None:
        """Whatever was typed stays in the input."""
        self._stop_timer()
        asked, self.open = self.open, None
        if asked:
            asked.answer.cancel()
        if asked and not asked.choices:
            self._buffer.reset(Document("\n".join(filter(None, (self._draft.text, self._buffer.text)))))

    def before_key(self) -> None:
        self._stop_timer()
        self._key_before, self._last_key = self._last_key, time.monotonic()
        self._is_typed_since |= not self._buffer.text

    def note_paste(self) -> None:
        self._is_typed_since = False

    def press(self, key: str) -> None:
        """One of the question's `keys` was pressed, in either case."""
        before, now = self._buffer.document, time.monotonic()
        self._buffer.insert_text(key)
        if wait := wait_after_a_key(now - self._shown_at, now - self._key_before, has_draft=bool(before.text)):
            self._timer = asyncio.get_running_loop().call_later(wait, partial(self.answer, key.lower(), before))

    def enter(self) -> bool:
        """Whether Enter answered the question."""
        text = self._buffer.text.strip()
        if self.open and not self.open.choices:
            self.answer(text, self._draft)
            return True
        has_been_seen = time.monotonic() - self._shown_at >= PAUSE_SECONDS
        key = WORDS.get(text.lower(), text.lower()) if has_been_seen else text.lower()
        if is_answer := self._is_typed_since and key in self.keys:
            self.answer(key, Document())
        return is_answer

    def answer(self, answer: str, draft: Document) -> None:
        self._stop_timer()
        asked, self.open = self.open, None
        self._buffer.reset(draft)
        if asked:
            asked.answer.set_result(answer)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
