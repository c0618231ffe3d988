"""A session's thread, as the event loop sees it."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from acp import schema

from agent.cancel import CancelToken
from cli.acp.conversation import Conversation
from cli.acp.editor import Editor
from cli.acp.prompts import Block

Result = TypeVar("Result")


class Worker:
    """Prompts take their turns, and work in the background gives way to them."""

    def __init__(self, editor: Editor, begin: Callable[[Editor], Conversation]) -> None:
        self.editor = editor
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="session")
        self._opening = self._thread.submit(begin, editor)
        self._prompts: set[CancelToken] = set()
        self._give_way = threading.Event()
        self._is_closed = False

    @property
    def conversation(self) -> Conversation:
        """Once a call of `run` has returned."""
        return self._opening.result()

    async def run(self, work: Callable[[Conversation], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(lambda: work(self.conversation)))

    def introduce(self) -> None:
        self._thread.submit(self.conversation.introduce)
        self._catch_up()

    async def answer(self, blocks: Sequence[Block]) -> schema.StopReason:
        cancel = CancelToken()
        self._prompts.add(cancel)
        self._give_way.set()
        try:
            return await self.run(lambda conversation: conversation.answer(blocks, cancel))
        finally:
            cancel.cancel()  # The editor may have withdrawn its request.
            self._prompts.remove(cancel)
            self._catch_up()

    def cancel(self) -> None:
        for prompt in self._prompts:
            prompt.cancel()

    def close(self) -> Future[None]:
        """Stop whatever runs, and return at once. The result is done when the session is stored and let go."""
        self.cancel()
        self._give_way.set()
        self.editor.closed.cancel()
        closed = self._thread.submit(lambda: None if self._opening.exception() else self.conversation.close())
        self._thread.shutdown(wait=False)
        self._is_closed = True
        return closed

    def _catch_up(self) -> None:
        if not (self._prompts or self._is_closed):
            self._give_way.clear()
            self._thread.submit(self.conversation.catch_up, self._give_way)
