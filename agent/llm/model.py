"""Any provider's language model, through litellm. Nothing here imports it before a request needs it."""

import itertools
import json
import re
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from agent.cancel import NEVER, CancelToken
from agent.events import Event, Notice, Retrying, Stream, Text, Thinking, Usage
from agent.formats import images
from agent.llm.catalog import listing_of
from agent.llm.deltas import ReplyBuilder, with_nested_json_read
from agent.llm.errors import (
    Destination,
    RefusedError,
    StaleThinkingError,
    TransientError,
    bad_reply,
    cut_stream,
    explain,
)
from agent.llm.loading import loaded_litellm, preload
from agent.llm.messages import messages_of, state_fields_in, tool_of
from agent.llm.providers import OLLAMA
from agent.llm.routing import ModelSettings, Route, options_with, route_to, uses_responses_api
from agent.llm.text_tools import CallReader, in_text, printed_call
from agent.llm.think_tags import after_unopened_thinking
from agent.llm.types import ModelError, Prompt, Reply, Request, Result
from agent.llm.vision import parts_with_images, without_images
from memory.text.shorten import estimate_tokens

__all__ = ["DEFAULT_WINDOW", "LanguageModel", "ModelSettings", "preload"]

DEFAULT_WINDOW = 32_768
# Each step pays for the whole conversation again, so a very large window is not filled unless the user asks.
DEFAULT_PAGE_AT = 200_000
SMALLEST_PAGE_AT = 100_000
"""A price that rises sooner than this is paid: paging so early would cost more in lost context."""
# litellm passes these finish reasons of Gemini's off as "stop", which would end the turn with no answer.
BAD_ENDINGS = {"MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "TOO_MANY_TOOL_CALLS", "UNEXPECTED_TOOL_CALL"}
IMAGE_DATA = re.compile(r'"url": "data:image/[^"]*"')


class LanguageModel:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._stale: set[str] = set()
        self._refused_fields: frozenset[str] = frozenset()
        self._withheld: set[Prompt | Result] = set()
        """The parts whose images it is not sent."""
        self._has_been_asked = False

    @property
    def name(self) -> str:
        return self._settings.name

    @property
    def full_window(self) -> int | None:
        """All that the model takes, if that is known."""
        if self._settings.context_window:
            return self._settings.context_window
        # Ollama sets memory aside for the whole window, so it isn't given all that the model could take.
        return DEFAULT_WINDOW if self.name.startswith(("ollama/", f"{OLLAMA}/")) else listing_of(self.name).window

    @cached_property
    def window(self) -> int:
        page_at = self._settings.page_at or self._settings.context_window
        if page_at is None:
            page_at = max(listing_of(self.name).dearer_above or DEFAULT_PAGE_AT, SMALLEST_PAGE_AT)
        return min(self.full_window or DEFAULT_WINDOW, page_at)

    def check(self) -> None:
        """Raise `InputError` now if the name, the address or the key can't be right. Nothing is sent."""
        _ = self._route

    def price_of(self, input_tokens: int) -> float | None:
        """In US dollars, if the model's price is known."""
        price = listing_of(self.name).input_price
        return None if price is None else price * input_tokens

    def stream(self, request: Request, cancel: CancelToken = NEVER) -> Generator[Event, None, Reply]:
        self.check()
        if not self._has_been_asked and self.full_window is None:
            yield Notice(
                f"The window of {self.name} is not known, and is taken to be {DEFAULT_WINDOW:,} tokens. "
                "Set MEM_CONTEXT_WINDOW to the true one."
            )
        self._has_been_asked = True
        has_thought = False
        # Providers refuse calls in the history of a request that offers no tools.
        with Stream(self._showing_images(request if request.tools else in_text(request), cancel)) as events:
            for event in events:
                has_thought |= isinstance(event, Thinking)
                yield event
        reply = events.value
        may_start_in_thought = self._route.dialect.may_open_think_tag and not has_thought
        text = after_unopened_thinking(reply.text) if may_start_in_thought else reply.text
        calls = tuple(with_nested_json_read(call, request.tools) for call in reply.calls)
        return replace(reply, text=text, calls=calls)

    def _showing_images(self, request: Request, cancel: CancelToken) -> Generator[Event, None, Reply]:
        """Servers refuse images in too many wordings to list, so any refused request is tried without them."""
        pictured = parts_with_images(request) - self._withheld
        if pictured and self._route.dialect.is_blind:
            yield Notice(f"{self.name} can't see images, so it goes on without them. /model chooses another.")
        else:
            try:
                return (yield from self._retrying(without_images(request, self._withheld), cancel))
            except RefusedError as refusal:
                if not pictured:
                    raise
                yield Notice(f"{self.name} refused a request with images ({refusal.said}). Going on without them.")
        reply = yield from self._retrying(without_images(request, self._withheld | pictured), cancel)
        # Only a reply shows that the images were the cause.
        self._withheld |= pictured
        return reply

    def _retrying(self, request: Request, cancel: CancelToken) -> Generator[Event, None, Reply]:
        ask = self._ask_in_text if self._settings.text_tools and request.tools else self._ask_natively
        attempts = itertools.count(1)
        while True:
            try:
                return (yield from ask(self._without_stale_thinking(request), cancel))
            except StaleThinkingError:
                sent = {part.private for part in request.parts if isinstance(part, Reply) and part.private}
                if sent <= self._stale:
                    raise
                self._stale |= sent
                continue
            except RefusedError as refusal:
                unknown = refusal.unknown_among(state_fields_in(request, self.name) - self._refused_fields)
                if not unknown:
                    raise
                self._refused_fields |= unknown
                continue
            except TransientError as fault:
                if (attempt := next(attempts)) > fault.retries:
                    raise
                retrying = Retrying(fault.reason, attempt, fault.pause(attempt))
            yield retrying
            cancel.check(wait_seconds=retrying.seconds)

    def _without_stale_thinking(self, request: Request) -> Request:
        parts = (
            replace(part, private=None) if isinstance(part, Reply) and part.private in self._stale else part
            for part in request.parts
        )
        return replace(request, parts=tuple(parts))

    @cached_property
    def _route(self) -> Route:
        return route_to(loaded_litellm(), self._settings, self.full_window or DEFAULT_WINDOW)

    def _ask(self, request: Request, cancel: CancelToken) -> Generator[Event, None, Reply]:
        route = self._route
        options = options_with(loaded_litellm(), route, [tool_of(spec) for spec in request.tools])
        in_results = route.dialect.images_in_results or uses_responses_api(options)
        dialect = replace(route.dialect, refused_fields=self._refused_fields, images_in_results=in_results)
        options["messages"] = messages_of(request, dialect)
        builder, usage, finish_reason = ReplyBuilder(dialect), None, None
        with closing(cancel.watch(self._chunks(options, request))) as chunks:
            for chunk in chunks:
                usage = getattr(chunk, "usage", None) or usage
                for choice in chunk.choices[:1]:
                    finish_reason = _finish_reason(choice) or finish_reason
                    delta = choice.delta.model_dump(exclude_none=True, warnings=False)
                    yield from builder.add(delta, _beside(chunk, "phase"))
        if finish_reason in BAD_ENDINGS:
            raise bad_reply(f"The reply from {self.name} could not be read ({finish_reason})")
        if finish_reason == "content_filter":
            raise ModelError(f"The content filter of {self.name} stopped the reply. Reword it, or use another model.")
        yield from builder.end()
        return builder.reply(_priced(usage, route.options["model"]), truncated=finish_reason == "length")

    def _chunks(self, options: dict[str, Any], request: Request) -> Generator[Any, None, None]:
        litellm = loaded_litellm()
        with _explained(self._route.destination):
            stream = litellm.completion(**options, stream=True, stream_options={"include_usage": True})
            with closing(stream):
                yield from stream
        # When a stream just ends, litellm makes up a finish reason. These are the ones that it was sent.
        if not (stream.received_finish_reason or stream.intermittent_finish_reason):
            raise cut_stream(self.name)
        if not any(getattr(chunk, "usage", None) for chunk in stream.chunks):
            # The provider gave no count.
            sent = json.dumps([options["messages"], options.get("tools")], ensure_ascii=False)
            size = estimate_tokens(IMAGE_DATA.sub("", sent)) + sum(map(images.tokens_in, request.images))
            written = "".join(_text_in(choice.delta) for chunk in stream.chunks for choice in chunk.choices)
            yield SimpleNamespace(choices=[], usage=litellm.Usage(size, estimate_tokens(written)))

    def _ask_natively(self, request: Request, cancel: CancelToken) -> Generator[Event, None, Reply]:
        reply = yield from self._ask(request, cancel)
        if call := printed_call(request, reply):
            yield Notice(
                f"{self.name} printed a call of {call.name} instead of making it, so nothing was run or saved. "
                "Set MEM_TEXT_TOOLS=1 to have such calls read."
            )
        return reply

    def _ask_in_text(self, request: Request, cancel: CancelToken) -> Generator[Event, None, Reply]:
        reader = CallReader(request.tools)
        with Stream(self._ask(in_text(request), cancel)) as events:
            for event in events:
                if not isinstance(event, Text):
                    yield event
                elif prose := reader.read(event.text):
                    yield Text(prose)
        if prose := reader.read("", last=True):
            yield Text(prose)
        return replace(events.value, text=reader.prose, calls=(*events.value.calls, *reader.calls))


@contextmanager
def _explained(destination: Destination) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Beside its own errors, litellm lets those of every provider's parser through.
        raise explain(error, destination) from error


def _text_in(delta: Any) -> str:
    arguments = (call.function.arguments for call in delta.tool_calls or () if call.function)
    return "".join(filter(None, (delta.content, getattr(delta, "reasoning_content", None), *arguments)))


def _finish_reason(choice: Any) -> str | None:
    native = _beside(choice, "native_finish_reason")
    return native if native in BAD_ENDINGS else choice.finish_reason


def _beside(part: Any, name: str) -> str | None:
    """A provider's own field of a chunk or a choice."""
    value: str | None = (getattr(part, "provider_specific_fields", None) or {}).get(name)
    return value


def _priced(usage: Any, model: str) -> Usage:
    cost, listing = getattr(usage, "cost", None), listing_of(model)
    if not cost:
        is_paid = bool(listing.input_price)
        cost = (
            sum(loaded_litellm().cost_per_token(listing.name, usage_object=usage)) if is_paid else listing.input_price
        )
    return Usage(usage.prompt_tokens, usage.completion_tokens, cost)
