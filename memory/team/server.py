"""What mem asks of a team's server. Each repository has one collection there, whose vectors are one embedder's."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from memory.errors import MemError

Row = tuple[str, object, Mapping[str, Any] | None]
"""An id, a text and metadata, none of them checked yet."""


class ServerError(MemError):
    """The team's server did not do what it was asked."""


class SilenceError(ServerError):
    """No answer came in time."""


class WriteRefusedError(ServerError):
    """The account may not make this change. It may still be able to search."""


class Server(Protocol):
    """A method that fails or takes too long raises `ServerError`, with the cause as a clause that holds no secret."""

    def warm(self) -> None:
        """Do the slow part of a first request. It is called in the background."""

    def establish(self, collection: str, embedder: str, vector: bytes) -> str:
        """Get ready to take vectors like this one. Returns the embedder, which is another if that one's has facts."""

    def publish(self, collection: str, id: str, text: str, metadata: Mapping[str, str], vector: bytes) -> None:
        """Add a fact, or overwrite the one with this id."""

    def search(self, collection: str, embedder: str, vector: bytes, count: int) -> tuple[str | None, list[Row]]:
        """The collection's embedder and, if it is this one, the nearest records first."""

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Row]:
        """The records that have these ids."""

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        """Returns only if none of these is there any more."""

    def describe(self, collection: str | None) -> tuple[str | None, int]:
        """The collection's embedder and size. With no collection, it only checks that the server answers."""
