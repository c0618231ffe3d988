"""An editor, made of the SDK's own client, which talks to a server in this process through a pair of sockets."""

import asyncio
import socket
from collections import deque

import acp
from acp import schema

from agent.launch import Launch
from cli.acp.server import Server

PATIENCE_SECONDS = 90


class Editor:
    def __init__(self, repo, endpoint):
        self.repo, self.endpoint = repo, endpoint
        self.updates, self.questions = [], []
        self.answers = deque()
        """For each question: the kind of option to choose, or a coroutine function that gives the outcome."""
        self.on_update = lambda update: None
        self.session = None
        self._runner = asyncio.Runner()
        self.run(self._connect())

    def run(self, work):
        return self._runner.run(asyncio.wait_for(work, PATIENCE_SECONDS))

    def close(self):
        self.run(self._hang_up())
        self._server.close()
        self._runner.close()

    def open(self, folder=None, servers=()):
        """A new session, once its commands are known."""
        self.updates.clear()
        opened = self.run(self.agent.new_session(cwd=str(folder or self.repo), mcp_servers=list(servers)))
        self.session = opened.session_id
        self.run(self._until(lambda: self.got("available_commands_update")))
        return opened

    def load(self, session):
        self.updates.clear()
        self.session = session
        return self.run(self.agent.load_session(cwd=str(self.repo), session_id=session, mcp_servers=[]))

    def send(self, *prompt, script=(), answers=()):
        """Why the turn stopped. `updates` then has those of this turn."""
        if self.session is None:
            self.open()
        self.updates.clear()
        self.endpoint.script.extend(script)
        self.answers.extend(answers)
        blocks = [schema.TextContentBlock(text=block) if isinstance(block, str) else block for block in prompt]
        return self.run(self.agent.prompt(session_id=self.session, prompt=blocks)).stop_reason

    def got(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    @property
    def reply(self):
        return "".join(update.content.text for update in self.got("agent_message_chunk"))

    @property
    def calls(self):
        """Each call as it stands after all its updates."""
        calls = {start.tool_call_id: start.model_copy() for start in self.got("tool_call")}
        for update in self.got("tool_call_update"):
            for field in ("title", "status", "content", "locations"):
                if (value := getattr(update, field)) is not None:
                    setattr(calls[update.tool_call_id], field, value)
        return list(calls.values())

    async def cancel(self):
        await self.agent.cancel(session_id=self.session)

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)
        if work := self.on_update(update):
            await work

    async def request_permission(self, session_id, tool_call, options, **_):
        self.questions.append(tool_call)
        if callable(answer := self.answers.popleft()):
            return schema.RequestPermissionResponse(outcome=await answer())
        (chosen,) = [option.option_id for option in options if option.kind == answer]
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=chosen))

    async def _connect(self):
        ours, theirs = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
        self._writers, self._server = (ours[1], theirs[1]), Server(Launch(), {})
        self._listening = asyncio.create_task(self._server.listen(*theirs))
        self.agent = acp.connect_to_agent(self, ours[1], ours[0])
        await self.agent.initialize(protocol_version=acp.PROTOCOL_VERSION)

    async def _hang_up(self):
        await self.agent.close()
        for writer in self._writers:
            writer.close()
        await self._listening

    async def _until(self, is_so):
        while not is_so():
            await asyncio.sleep(0.01)
