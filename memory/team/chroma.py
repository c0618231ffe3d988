"""A team's Chroma server. The requests are made in Chroma's own process, by `memory.index.chroma.server`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memory.index.chroma.worker import TEAM_WORKER, ChromaError, ChromaTimeoutError
from memory.team.server import Row, ServerError, SilenceError


@dataclass(frozen=True)
class ChromaServer:
    url: str
    token: str | None = field(repr=False)
    seconds: float

    def warm(self) -> None:
        TEAM_WORKER.start()

    def establish(self, collection: str, embedder: str, vector: bytes) -> str:
        return str(self._ask("establish", collection, embedder))

    def publish(self, collection: str, id: str, text: str, metadata: Mapping[str, str], vector: bytes) -> None:
        self._ask("publish", collection, id, text, metadata, vector)

    def search(self, collection: str, embedder: str, vector: bytes, count: int) -> tuple[str | None, list[Row]]:
        theirs, rows = self._ask("search", collection, embedder, vector, count)
        return theirs, rows

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Row]:
        return list(self._ask("fetch", collection, list(ids)))

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        self._ask("delete", collection, list(ids))

    def describe(self, collection: str | None) -> tuple[str | None, int]:
        embedder, count = self._ask("describe", collection)
        return embedder, count

    def _ask(self, name: str, *arguments: object) -> Any:
        try:
            return TEAM_WORKER.ask(name, (self.url, self.token), *arguments, seconds=self.seconds)
        except ChromaTimeoutError as error:
            raise SilenceError(str(error)) from None
        except ChromaError as error:
            raise ServerError(str(error)) from None
