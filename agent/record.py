"""What a step leaves in the journal. The memory tools' own calls and results are kept, but never indexed."""

import json
from collections.abc import Iterable, Sequence

from agent.attachments import Attachment
from agent.llm.types import Call, Reply
from agent.tool import Output, Tool
from memory.sessions.journal import Journal
from memory.types import Origin, Role


class Recorder:
    def __init__(self, journal: Journal, tools: Iterable[Tool]) -> None:
        self._journal = journal
        self._memory_tools = {tool.spec.name for tool in tools if tool.is_memory}

    def reply(self, reply: Reply, cores: Sequence[int]) -> None:
        with self._journal.together():
            self._journal.add(Role.ASSISTANT, reply.text, Origin.INFERRED, private=reply.private, cores=cores)
            for call in reply.calls:
                text, searchable = json.dumps(call.arguments, ensure_ascii=False), call.name not in self._memory_tools
                self._journal.add(
                    Role.CALL, text, Origin.INFERRED, tool=call.name, call_id=call.id, searchable=searchable
                )

    def result(self, call: Call, output: Output) -> None:
        is_memory_tool = call.name in self._memory_tools
        self._journal.add(
            Role.RESULT,
            output.text or "(no output)",
            Origin.INFERRED if is_memory_tool else Origin.OBSERVED,
            tool=call.name,
            call_id=call.id,
            failed=output.failed,
            files=(*output.read, *output.changed),
            shown=output.shown,
            images=output.images,
            searchable=not is_memory_tool,
        )

    def turn_start(self) -> int:
        """The seq of the user's latest message. Ask before the turn runs, since steering adds later ones."""
        return max((message.seq for message in self._journal.unpaged if message.role is Role.USER), default=0)

    def recalled(self, since: int) -> tuple[str, ...]:
        """The ids of the memories that came up from that seq on."""
        turn = (message for message in self._journal.messages if message.seq >= since and message.role is not Role.NOTE)
        return tuple(dict.fromkeys(hit.id for message in turn for hit in message.shown))


def attach(journal: Journal, attachment: Attachment) -> None:
    """A file of the repository counts as read from then on."""
    name, data = attachment.name, attachment.data
    paths = [] if data is None else [name]
    journal.add(Role.ATTACHMENT, f"{name}\n{attachment.text}", Origin.OBSERVED, files=paths, images=attachment.images)
    if data is not None:
        journal.undo_log.note_read(name, data)
