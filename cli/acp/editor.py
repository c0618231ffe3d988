"""The editor, as one session's thread sees it. The connection itself belongs to the event loop."""

import asyncio
from collections.abc import Coroutine, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from typing import Any, TypeVar

from acp import Client, RequestError, schema
from pydantic import ValidationError

from agent.cancel import POLL_SECONDS, Cancelled, CancelToken
from memory.text.encoding import storable

Result = TypeVar("Result")
Update = (
    schema.UserMessageChunk
    | schema.AgentMessageChunk
    | schema.AgentThoughtChunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.AgentPlanUpdate
    | schema.AvailableCommandsUpdate
    | schema.CurrentModeUpdate
    | schema.UsageUpdate
)


def text_block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=storable(text))


class Editor:
    def __init__(self, client: Client, loop: asyncio.AbstractEventLoop) -> None:
        self.session = ""
        self.cancel = CancelToken()
        """That of the prompt which is being answered."""
        self.closed = CancelToken()
        self._client = client
        self._loop = loop
        self._separator = ""

    def send(self, update: Update) -> None:
        """Returns once it is written, so that updates keep their order. With the editor gone, it does nothing."""
        if isinstance(update, schema.ToolCallStart | schema.UserMessageChunk):
            self._separator = ""
        with suppress(Cancelled):
            self._run(self._client.session_update(self.session, update), self.closed)

    def begin_reply(self) -> None:
        self._separator = ""

    def write(self, text: str) -> None:
        """The next piece of the reply, as Markdown."""
        if text:
            self.send(schema.AgentMessageChunk(content=text_block(text)))
            self._separator = "\n\n"

    def say(self, paragraph: str) -> None:
        """Something that mem itself has to tell, set off from the model's words."""
        self.write(f"{self._separator}{paragraph.rstrip()}\n\n")
        self._separator = ""

    def choose(self, call: schema.ToolCallUpdate, options: Sequence[schema.PermissionOption]) -> str | None:
        """The id of the chosen option, or None if the editor can't ask. A cancelled question ends the turn."""
        try:
            outcome = self._run(self._client.request_permission(self.session, call, list(options)), self.cancel).outcome
        except (RequestError, ValidationError):
            return None
        if isinstance(outcome, schema.DeniedOutcome):
            self.cancel.cancel()
            raise Cancelled
        self.cancel.check()
        return outcome.option_id

    def _run(self, message: Coroutine[Any, Any, Result], until: CancelToken) -> Result:
        try:
            until.check()
            future = asyncio.run_coroutine_threadsafe(message, self._loop)
        except (Cancelled, RuntimeError):  # The loop has ended.
            message.close()
            raise Cancelled from None
        try:
            while not wait([future], POLL_SECONDS).done:
                until.check()
            return future.result()
        except (ConnectionError, CancelledError):
            raise Cancelled from None
        finally:
            with suppress(RuntimeError):
                future.cancel()
