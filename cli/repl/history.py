"""What was entered before, for the arrow keys, Ctrl-R and suggestions."""

from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress

from prompt_toolkit.history import History

from memory import Memory, StoreError


class StoredHistory(History):
    """Only `add` and `refresh` use the store, since the screen has a thread of its own."""

    def __init__(self, memory: Memory) -> None:
        super().__init__()
        self._memory = memory
        self._unstored: list[str] = []
        self._newest_first: list[str] = []

    def add(self, line: str, session: str | None) -> None:
        """With no session, or on a full disk, the line is kept only until mem exits."""
        if session:
            with suppress(StoreError):
                self._memory.note_prompt(session, line)
                return
        self._unstored.append(line)

    def refresh(self) -> None:
        """Called for each prompt, so that what was forgotten is not suggested again."""
        self._newest_first = [*reversed(self._unstored), *self._memory.prompt_history()]

    def load_history_strings(self) -> Iterable[str]:
        return self._newest_first

    async def load(self) -> AsyncGenerator[str, None]:
        for line in self._newest_first:
            yield line

    def get_strings(self) -> list[str]:
        return self._newest_first[::-1]

    def store_string(self, string: str) -> None:
        self._newest_first = [string, *self._newest_first]
