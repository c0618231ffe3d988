"""The protocol's methods, and the connection over standard input and output."""

import asyncio
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import acp
from acp import RequestError, schema
from acp.connection import StreamDirection, StreamEvent
from acp.core import DEFAULT_STDIO_BUFFER_LIMIT_BYTES

from agent.launch import Launch
from cli.acp.conversation import Conversation
from cli.acp.editor import Editor
from cli.acp.mcp_servers import Offered, servers_of
from cli.acp.prompts import Block
from cli.acp.worker import Worker
from cli.bootstrap import open_in
from cli.ui.console import warn
from memory import InputError, MemError
from memory.system.clock import stamp
from memory.text.encoding import storable

LISTED_SESSIONS = 200
CAPABILITIES = schema.AgentCapabilities(
    load_session=True,
    prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
    mcp_capabilities=schema.McpCapabilities(http=True),
    session_capabilities=schema.SessionCapabilities(
        list=schema.SessionListCapabilities(), close=schema.SessionCloseCapabilities()
    ),
)


def serve(launch: Launch, flags: Mapping[str, object]) -> None:
    """Until the editor closes standard input."""

    async def connect() -> None:
        # From here on, whatever a library or a child process prints goes to standard error.
        protocol = os.fdopen(os.dup(sys.stdout.fileno()), "w")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        with redirect_stdout(protocol):
            reader, writer = await acp.stdio_streams(DEFAULT_STDIO_BUFFER_LIMIT_BYTES)
        await server.listen(reader, writer)

    with closing(Server(launch, flags)) as server:
        asyncio.run(connect())


class Server:
    """The SDK calls its methods by name, and tells the editor that there is no such method if one is missing."""

    def __init__(self, launch: Launch, flags: Mapping[str, object]) -> None:
        self._launch = launch
        self._flags = flags
        self._client: acp.Client
        self._workers: set[Worker] = set()
        self._closing: list[Future[None]] = []

    async def listen(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await acp.run_agent(cast(acp.Agent, self), writer, reader, observers=[self._introduce_new_session])

    def close(self) -> None:
        """Stop every turn, and wait until each session is stored."""
        for worker in list(self._workers):
            self._close(worker)
        for closed in self._closing:
            closed.result()

    def on_connect(self, conn: acp.Client) -> None:
        self._client = conn

    async def initialize(self, protocol_version: int, **_: Any) -> schema.InitializeResponse:
        about = schema.Implementation(name="mem", version=version("mem-assistant"))
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION, agent_capabilities=CAPABILITIES, auth_methods=[], agent_info=about
        )

    async def new_session(
        self, cwd: str, mcp_servers: Sequence[Offered] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        worker = await self._open(cwd, mcp_servers, resume=None)
        return schema.NewSessionResponse(session_id=worker.editor.session, modes=worker.conversation.modes)

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[Offered] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        if worker := self._find(session_id):
            with _explained():
                await worker.run(Conversation.show_history)
        else:
            worker = await self._open(cwd, mcp_servers, resume=session_id)
        worker.introduce()
        return schema.LoadSessionResponse(modes=worker.conversation.modes)

    async def list_sessions(self, cwd: str | None = None, **_: Any) -> schema.ListSessionsResponse:
        """Each repository has its own, so with no folder they are those of the one that mem was started in."""
        with _explained():
            sessions = await asyncio.to_thread(self._sessions_in, _folder(cwd) if cwd else Path.cwd())
        return schema.ListSessionsResponse(sessions=sessions)

    async def close_session(self, session_id: str, **_: Any) -> schema.CloseSessionResponse:
        with _explained():
            await asyncio.shield(asyncio.wrap_future(self._close(self._worker(session_id))))
        return schema.CloseSessionResponse()

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> schema.SetSessionModeResponse:
        with _explained():
            self._worker(session_id).conversation.set_mode(mode_id)
        return schema.SetSessionModeResponse()

    async def prompt(self, session_id: str, prompt: Sequence[Block], **_: Any) -> schema.PromptResponse:
        with _explained():
            return schema.PromptResponse(stop_reason=await self._worker(session_id).answer(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if worker := self._find(session_id):
            worker.cancel()

    async def _open(self, cwd: str, offered: Sequence[Offered] | None, resume: str | None) -> Worker:
        with _explained():
            launch = replace(self._launch, resume=resume, servers=servers_of(offered or ()))
            begin = partial(Conversation, folder=_folder(cwd), launch=launch, flags=self._flags)
            self._workers.add(worker := Worker(Editor(self._client, asyncio.get_running_loop()), begin))
            try:
                await worker.run(Conversation.show_history)
            except BaseException:
                self._close(worker)
                raise
        return worker

    def _close(self, worker: Worker) -> Future[None]:
        self._workers.remove(worker)
        self._closing.append(closed := worker.close())
        return closed

    def _introduce_new_session(self, event: StreamEvent) -> None:
        """An editor drops the updates of a session until it has the answer that names it."""
        answer = event.message.get("result") if event.direction is StreamDirection.OUTGOING else None
        if isinstance(answer, dict) and (worker := self._find(answer.get("sessionId"))):
            worker.introduce()

    def _find(self, session_id: str | None) -> Worker | None:
        return next((worker for worker in self._workers if session_id and worker.editor.session == session_id), None)

    def _worker(self, session_id: str) -> Worker:
        if worker := self._find(session_id):
            return worker
        raise InputError(f"The session {session_id} is not open. Load it, or start a new one.")

    def _sessions_in(self, folder: Path) -> list[schema.SessionInfo]:
        with open_in(folder, warn, self._flags) as opened:
            return [
                schema.SessionInfo(session_id=it.id, cwd=str(folder), title=it.title, updated_at=stamp(it.started))
                for it in opened.memory.sessions(LISTED_SESSIONS)
            ]


def _folder(cwd: str) -> Path:
    # Unlike Path.is_dir, this raises nothing.
    if not (Path(cwd).is_absolute() and os.path.isdir(cwd)):  # noqa: PTH112
        raise InputError(f"{cwd!r} is not the absolute path of a folder. Open a project in the editor first.")
    return Path(cwd).resolve()


@contextmanager
def _explained() -> Iterator[None]:
    """Editors show an error's message, and seldom its data."""
    try:
        yield
    except (MemError, OSError) as error:
        kind = RequestError.invalid_params() if isinstance(error, InputError) else RequestError.internal_error()
        raise RequestError(kind.code, storable(str(error))) from error
