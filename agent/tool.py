"""A tool is a typed function that declares its effect. Its docstring and its signature are what the model reads."""

import inspect
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pydantic

from agent.events import Effect, Event
from agent.llm.types import ToolSpec
from memory.errors import MemError
from memory.text.shorten import one_line
from memory.types import Hit, Image


class ToolError(MemError):
    """Goes back to the model as the call's result, so it says how to do better."""


@dataclass(frozen=True)
class Output:
    text: str
    """What the model reads."""
    summary: str = ""
    """The outcome in a few words, for a person."""
    diff: str = ""
    failed: bool = False
    shown: tuple[Hit, ...] = ()
    """Memories to quote after the text. The journal keeps a reference to each, not a copy."""
    read: tuple[str, ...] = ()
    """The files that were read, relative to the repository's root."""
    changed: tuple[str, ...] = ()
    """The same for files that were changed."""
    is_deferred: bool = False
    """A hook adds it to the journal at the end of the step, so the loop does not."""
    lines: range | None = None
    """Which lines of the file were read; None for all of it."""
    images: tuple[Image, ...] = ()


Outcome = Output | Generator[Event, None, Output]
"""A tool with something to report while it runs is a generator."""


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    effect: Effect
    function: Callable[..., Outcome]
    subject: tuple[str, ...] = ()
    """The arguments that tell a person what a call is about."""
    asks_with_diff: bool = False
    """It writes only through `Permissions.require_edit`, so nobody need be asked before it has worked out its diff."""
    shape: type[pydantic.BaseModel] | None = None

    def __call__(self, /, *context: object, **arguments: object) -> Outcome:
        return self.function(*context, **arguments)

    @property
    def is_memory(self) -> bool:
        return self.effect in (Effect.RECALL, Effect.REMEMBER, Effect.FORGET)

    def bound(self, context: object) -> "Tool":
        """`context` is the function's first argument; the model gives the others."""
        return replace(self, function=partial(self.function, context))

    def subject_of(self, arguments: Mapping[str, Any]) -> str:
        return one_line(" ".join(str(arguments[name]) for name in self.subject if arguments.get(name)), 300)

    def parse(self, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
        if self.shape is None:
            return arguments
        try:
            # Some models send null for every optional argument.
            return dict(self.shape.model_validate({name: it for name, it in arguments.items() if it is not None}))
        except pydantic.ValidationError as error:
            faults = ". ".join(map(_explained, error.errors()))
            raise ToolError(f"Bad arguments. {faults}. It takes: {', '.join(self.shape.model_fields)}.") from error

    def run(self, arguments: Mapping[str, Any]) -> Generator[Event, None, Output]:
        outcome = self.function(**arguments)
        return outcome if isinstance(outcome, Output) else (yield from outcome)


def tool(effect: Effect, *subject: str, asks_with_diff: bool = False) -> Callable[[Callable[..., Outcome]], Tool]:
    def declare(function: Callable[..., Outcome]) -> Tool:
        shape = _shape_of(function)
        spec = ToolSpec(function.__name__, " ".join((function.__doc__ or "").split()), _schema_of(shape))
        return Tool(spec, effect, function, subject, asks_with_diff, shape)

    return declare


def _explained(fault: Mapping[str, Any]) -> str:
    """A small model does not know what to do about pydantic's "Extra inputs are not permitted"."""
    name = f"`{'.'.join(map(str, fault['loc']))}`"
    advice = {"extra_forbidden": f"Leave out {name}", "missing": f"Add {name}"}
    return advice.get(fault["type"], f"{name}: {fault['msg']}")


def _shape_of(function: Callable[..., Outcome]) -> type[pydantic.BaseModel]:
    _, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
    config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    return pydantic.create_model(function.__name__, __config__=config, **fields)


def _schema_of(shape: type[pydantic.BaseModel]) -> dict[str, Any]:
    """Without references, titles and nullable unions: they cost tokens, and not every provider takes them."""
    whole = shape.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            target = whole["$defs"][node["$ref"].rpartition("/")[2]]
            return plain({key: value for key, value in target.items() if key != "description"})
        options = [option for option in node.get("anyOf", ()) if option != {"type": "null"}]
        kept: dict[str, Any] = {key: node[key] for key in ("type", "description", "enum", "required") if key in node}
        if "properties" in node:
            kept["properties"] = {name: plain(child) for name, child in node["properties"].items()}
        if "items" in node:
            kept["items"] = plain(node["items"])
        return plain(options[0]) | kept if options else kept

    return plain(whole)
