"""What the user types while a turn is running."""

import threading


class Inbox:
    """A front puts messages in, from any thread. Whatever a turn has not taken when it stops is the front's again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._texts: list[str] = []

    @property
    def waiting(self) -> tuple[str, ...]:
        return tuple(self._texts)

    def put(self, text: str) -> None:
        with self._lock:
            self._texts.append(text)

    def take(self) -> list[str]:
        with self._lock:
            texts, self._texts = self._texts, []
        return texts

    def put_back(self, texts: list[str]) -> None:
        with self._lock:
            self._texts[:0] = texts
