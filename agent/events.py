"""What a turn reports as it goes. The REPL, `mem -p` and `mem acp` all show this one stream."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, TypeVar

from memory.sessions.notes import Item
from memory.types import Hit


class Effect(StrEnum):
    """What a tool does. The permission that a call needs follows from this."""

    READ = "read"
    EDIT = "edit"
    EXECUTE = "execute"
    EXTERNAL = "external"
    """Another program or a network service carries it out."""
    RECALL = "recall"
    REMEMBER = "remember"
    FORGET = "forget"


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars; None where the model's price is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            sum(costs) if costs else None,
        )


@dataclass(frozen=True)
class Recalled:
    """Memories were set beside the conversation unasked."""

    hits: tuple[Hit, ...]


@dataclass(frozen=True)
class Steered:
    """What the user typed while the turn was running has joined the conversation."""

    text: str


@dataclass(frozen=True)
class Thinking:
    text: str


@dataclass(frozen=True)
class Text:
    """The next piece of the reply."""

    text: str


@dataclass(frozen=True)
class Retrying:
    """The reply so far is void, and is asked for again after a pause."""

    reason: str
    attempt: int
    seconds: float


@dataclass(frozen=True)
class Replied:
    """One reply is complete."""

    text: str
    usage: Usage


@dataclass(frozen=True)
class ToolStarted:
    name: str
    arguments: Mapping[str, Any]
    call_id: str
    effect: Effect | None = None
    """None if there is no such tool."""
    subject: str = ""
    """What the call is about, such as its path or its command."""


@dataclass(frozen=True)
class ToolOutput:
    """The next piece of a running command's output."""

    text: str
    call_id: str = ""


@dataclass(frozen=True)
class ToolFinished:
    name: str
    text: str
    failed: bool
    call_id: str
    summary: str = ""
    """The outcome in a few words, for a person."""
    diff: str = ""


@dataclass(frozen=True)
class Remembered:
    """A memory write was committed, or set aside for review."""

    action: str
    text: str
    id: str | None = None
    pending: bool = False
    replaced: str = ""
    """The text that it took the place of."""


@dataclass(frozen=True)
class Noted:
    """A working note was changed, and now has these items."""

    name: str
    items: tuple[Item, ...]


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, such as that older steps were paged out."""

    text: str


@dataclass(frozen=True)
class Finished:
    session: str
    answer: str
    steps: int
    recalled: tuple[str, ...]
    usage: Usage


Event = (
    Recalled
    | Steered
    | Thinking
    | Text
    | Retrying
    | Replied
    | ToolStarted
    | ToolOutput
    | ToolFinished
    | Remembered
    | Noted
    | Notice
    | Finished
)


Yielded = TypeVar("Yielded")
Value = TypeVar("Value")


class Stream(Generic[Yielded, Value]):
    """Iterate over it, and then read `value`. As a context manager it closes the generator."""

    value: Value

    def __init__(self, generator: Generator[Yielded, None, Value]) -> None:
        self._generator = generator

    def __iter__(self) -> Iterator[Yielded]:
        self.value = yield from self._generator

    def __enter__(self) -> "Stream[Yielded, Value]":
        return self

    def __exit__(self, *_: object) -> None:
        self._generator.close()
