"""Thinking that a server has left in the reply's text, between tags."""

import re
from collections.abc import Iterator

from agent.events import Text, Thinking

TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}
LONE_CLOSING_TAG = re.compile(r"(?<![ \t`])</think>[ \t]*(\n\s*|\Z)")
"""After a space or a backtick, the tag is a word in a sentence."""


class ThinkTagReader:
    """Parts a stream of text into thinking and answer. Only a tag at the very start counts: a later one is quoted."""

    def __init__(self) -> None:
        self.thought = ""
        """All that came before the answer, tags included."""
        self._pending = ""
        self._closing: str | None = None
        self._is_answering = False

    def read(self, piece: str, *, last: bool = False) -> Iterator[Thinking | Text]:
        self._pending += piece
        while not self._is_answering:
            if self._closing:
                yield from self._read_thinking(self._closing, last)
                if self._closing:
                    return
            elif not self._read_opening(last):
                return
        if self._pending:
            yield Text(self._pending)
            self._pending = ""

    def _read_opening(self, last: bool) -> bool:
        """False if it takes more text to tell whether a tag opens here."""
        start = self._pending.lstrip()
        space = len(self._pending) - len(start)
        if opening := next((tag for tag in TAGS if start.startswith(tag)), None):
            self._take(space + len(opening))
            self._closing = TAGS[opening]
        elif not last and any(tag.startswith(start) for tag in TAGS):
            return False
        else:
            self._take(space if self.thought else 0)
            self._is_answering = True
        return True

    def _read_thinking(self, closing: str, last: bool) -> Iterator[Thinking]:
        end = self._pending.find(closing)
        certain = len(self._pending) if last else max(len(self._pending) - len(closing), 0)
        if thinking := self._take(certain if end < 0 else end):
            yield Thinking(thinking)
        if end >= 0:
            self._take(len(closing))
            self._closing = None

    def _take(self, length: int) -> str:
        taken, self._pending = self._pending[:length], self._pending[length:]
        self.thought += taken
        return taken


def after_unopened_thinking(text: str) -> str:
    """Some chat templates open the tag themselves, so the reply has only the closing one."""
    closing = LONE_CLOSING_TAG.search(text)
    if closing is None:
        return text
    before = text[: closing.start()]
    return text if "<think>" in before or before.count("```") % 2 else text[closing.end() :]
