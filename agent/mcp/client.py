"""Talking to one server through the SDK, which is asynchronous, for callers that are not."""

import asyncio
import json
import logging
import math
from base64 import b64decode
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
import pydantic
from mcp import Client, MCPError, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from agent.llm.types import ToolSpec
from agent.mcp import stdio
from agent.mcp.config import Server
from agent.mcp.server_process import GRACE_SECONDS, Child
from agent.tool import Output, ToolError
from memory.errors import MemError
from memory.text.encoding import storable
from memory.text.shorten import one_line
from memory.types import Image

CONNECT_SECONDS = 120
"""`npx` and `uvx` may have to download the server first."""
CALL_SECONDS = 120
MOST_PAGES = 100
LONGEST_CAUSE = 300

# The SDK logs tracebacks that quote the server. With no handler, Python would print them.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False


class Conversation:
    """One thread runs it, and others call its tools."""

    def __init__(self, server: Server, child: Child | None) -> None:
        self._server = server
        self._child = child
        self._http_status = 200
        self.instructions = ""
        """What the server says about using its tools, once it is connected."""
        self._client: Client
        self._loop: asyncio.AbstractEventLoop

    def run(self, connected: Callable[[list[ToolSpec]], None], hang_up: Future[None]) -> None:
        """Until `hang_up` is done. If it ends sooner, a `MemError` says why."""
        try:
            asyncio.run(self._run(connected, hang_up))
        except Exception as error:
            raise MemError(self._explained(error)) from error

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Output:
        request = self._client.call_tool(tool, dict(arguments))
        try:
            reply = asyncio.run_coroutine_threadsafe(request, self._loop)
        except RuntimeError:
            request.close()
            raise ToolError(f"The server {self._server.name} has stopped. Go on without it.") from None
        try:
            return _output_of(reply.result(CALL_SECONDS))
        except TimeoutError:
            raise ToolError(f"No answer came in {CALL_SECONDS} s. The call may have partly run.") from None
        except (CancelledError, ConnectionClosedError):
            raise ToolError(f"The connection to {self._server.name} broke. The call may have partly run.") from None
        except (MCPError, ValueError, RuntimeError) as error:
            raise ToolError(f"The server {self._server.name} failed. {self._explained(error)}") from error
        finally:
            # After a timeout or Ctrl-C, this tells the server to stop working on it.
            reply.cancel()

    async def _run(self, connected: Callable[[list[ToolSpec]], None], hang_up: Future[None]) -> None:
        self._loop = asyncio.get_running_loop()
        with anyio.fail_after(CONNECT_SECONDS) as scope:
            hang_up.add_done_callback(lambda _: self._cancel(scope))
            async with self._connect() as self._client:
                specs = await self._list_tools()
                self.instructions = storable(self._client.instructions or "").strip()
                scope.deadline = float("inf")
                connected(specs)
                await anyio.sleep_forever()

    def _cancel(self, scope: anyio.CancelScope) -> None:
        with suppress(RuntimeError):  # The loop has ended already.
            self._loop.call_soon_threadsafe(scope.cancel)

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Client]:
        async with AsyncExitStack() as stack:
            transport: Any
            if self._child:
                transport = stdio.transport(self._child.input, self._child.output)
            elif self._server.is_sse:
                transport = sse_client(self._server.url, dict(self._server.headers), sse_read_timeout=math.inf)
            else:
                http = httpx2.AsyncClient(
                    headers=dict(self._server.headers), timeout=None, event_hooks={"response": [self._note_status]}
                )
                await stack.enter_async_context(http)
                transport = streamable_http_client(
                    self._server.url,
                    http_client=http,
                    max_sse_event_size=stdio.LONGEST_LINE,
                    keep_open_on_network_error=True,
                )
            # The model reads a result as text, so one that strays from its declared schema is still of use.
            yield await stack.enter_async_context(Client(transport, cache=None, validate_tool_results=False))

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's error for a refusal leaves the status out."""
        if response.request.method == "POST":
            self._http_status = response.status_code

    async def _list_tools(self) -> list[ToolSpec]:
        tools: dict[str, types.Tool] = {}
        cursor = None
        for _ in range(MOST_PAGES if self._client.server_capabilities.tools else 0):
            page = await self._client.list_tools(cursor=cursor)
            tools |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        return [ToolSpec(name, tools[name].description or "", tools[name].input_schema) for name in sorted(tools)]

    def _explained(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        match error:
            case EOFError() | ConnectionClosedError() if self._child:
                status = self._child.exit_status(GRACE_SECONDS)
                ending = "closed its output" if status is None else f"exited with status {status}"
                return f"It {ending}. To see why, run the command that `mem mcp list` shows."
            case ConnectionClosedError() | httpx2.RequestError():
                return f"It can't be reached: {_brief(error.__cause__ or error)}. Check its URL, and that it is up."
            case MCPError() if self._http_status >= httpx2.codes.BAD_REQUEST:
                return f"It answered with HTTP {self._http_status}: {_brief(error)}. Check its URL and its headers."
            case TimeoutError():
                return f"It did not answer in {CONNECT_SECONDS} s."
            case pydantic.ValidationError():
                return f"Its reply is malformed at `{_brief('.'.join(map(str, error.errors()[0]['loc'])))}`."
            case MemError():
                return str(error)
        return f"It answered with an error: {_brief(error)}."


def _brief(cause: object) -> str:
    return storable(one_line(str(cause), LONGEST_CAUSE)).rstrip(".") or type(cause).__name__


def _output_of(result: types.CallToolResult) -> Output:
    text = "\n".join(_text_of(block) for block in result.content if not isinstance(block, types.ImageContent))
    if not text and result.structured_content is not None:
        text = json.dumps(result.structured_content, ensure_ascii=False)
    images = tuple(_image_of(block) for block in result.content if isinstance(block, types.ImageContent))
    return Output(text, f"{len(text):,} characters", failed=result.is_error, images=images)


def _image_of(block: types.ImageContent) -> Image:
    try:
        return Image(block.mime_type, b64decode(block.data))
    except ValueError:
        return Image(block.mime_type, b"")  # It is reported like any damaged image, and the result's text is kept.


def _text_of(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return f"[resource {resource.uri}]\n{resource.text}"
        case types.EmbeddedResource():
            return f"[binary resource {block.resource.uri}, not shown]"
        case types.ResourceLink():
            return f"[link to the resource {block.name}: {block.uri}]"
        case _:
            return f"[{block.type}, {block.mime_type}, not shown]"
