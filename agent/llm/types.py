"""What is said to a language model and what it says back, in no provider's format."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from agent.cancel import NEVER, CancelToken
from agent.events import Event, Usage
from memory.errors import MemError
from memory.types import Image


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Mapping[str, Any]
    fault: str | None = None
    """Why the arguments could not be read. They are then empty, so that later requests stay valid."""


@dataclass(frozen=True)
class Prompt:
    """Text on the user's side of the conversation."""

    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[Call, ...] = ()
    private: str | None = None
    """What the model that wrote this wants back unchanged, such as thinking blocks. No other model is sent it."""
    usage: Usage = field(default_factory=Usage)
    truncated: bool = False
    """It stopped at the model's output limit."""


@dataclass(frozen=True)
class Result:
    call_id: str
    text: str
    images: tuple[Image, ...] = ()


Part = Prompt | Reply | Result


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema."""


@dataclass(frozen=True)
class Request:
    system: tuple[str, ...]
    """The instructions, in parts, with those that change most often last."""
    parts: tuple[Part, ...]
    """Each reply's calls are followed at once by their results."""
    tools: tuple[ToolSpec, ...] = ()

    @property
    def images(self) -> list[Image]:
        return [image for part in self.parts if not isinstance(part, Reply) for image in part.images]


class ModelError(MemError):
    """The model gave no reply, and trying again as it is would not help."""


class TooLongError(ModelError):
    """The provider found the request too long for the model's window."""

    def __init__(self, reason: str, window: int | None = None) -> None:
        super().__init__(f"{reason.rstrip('.')}. Shorten it, or use a model with a larger window.")
        self.reason = reason
        self.window = window
        """The true window in tokens, if the provider named it."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def window(self) -> int:
        """How many tokens a request and its reply may have together. The model itself may take more."""

    def stream(self, request: Request, cancel: CancelToken = NEVER) -> Generator[Event, None, Reply]:
        """Yield the reply as it comes, and return it once it is whole."""
