"""Replay real Claude Code transcripts through a small window, and count refused requests and lost tasks.

    python benchmarks/replay.py [--window TOKENS] FOLDER

Each transcript's replies play the model, and its tool results play the tools. The rest is mem: the journal, the
request and paging. The stand-in provider counts tokens with GPT-4's tokenizer, not with mem's estimate.
"""

import argparse
import json
import tempfile
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from agent.cancel import NEVER, CancelToken
from agent.events import Effect, Event, Usage
from agent.llm.loading import loaded_litellm
from agent.llm.types import Call, ModelError, Reply, Request, Result, TooLongError, ToolSpec
from agent.session import CodingSession
from agent.tool import Output, Tool
from agent.toolkit import Extensions, Toolkit
from agent.workspace.permissions import Mode, Permissions
from memory import Memory
from memory.importers.formats import claude_code
from memory.text.reader import Source
from memory.types import Role

TOOL = "replayed"
TOKENS_PER_MESSAGE = 4


@lru_cache(maxsize=1000)
def tokens_in(text: str) -> int:
    return len(loaded_litellm().encode("gpt-4", text))


@dataclass
class Turn:
    task: str
    replies: deque[Reply] = field(default_factory=deque)
    results: deque[str] = field(default_factory=deque)

    def tool(self) -> Tool:
        def run(**_: object) -> Output:
            return Output(self.results.popleft() if self.results else "")

        return Tool(ToolSpec(TOOL, "A tool of the transcript.", {"type": "object"}), Effect.READ, run)


class Provider:
    name = "replay"

    def __init__(self, window: int, tally: Counter[str]) -> None:
        self.window = window
        self.turn = Turn("")
        self._tally = tally

    def stream(self, request: Request, cancel: CancelToken = NEVER) -> Generator[Event, None, Reply]:
        yield from ()
        tokens = self._count(request)
        self._tally["requests"] += 1
        self._tally["requests with unpaired calls"] += not _is_paired(request)
        self._tally["requests refused as too long"] += tokens > self.window
        if tokens > self.window:
            raise TooLongError("Too long.", self.window)
        if not request.tools:
            self._tally["summaries"] += 1
            return Reply("Notes on the steps so far. " * 40)
        self._tally["requests without the task"] += not any(self.turn.task in part.text for part in request.parts)
        reply = self.turn.replies.popleft() if self.turn.replies else Reply("Done.")
        return Reply(reply.text, reply.calls, usage=Usage(tokens))

    def _count(self, request: Request) -> int:
        texts = [
            *request.system,
            *(json.dumps([tool.name, tool.description, tool.parameters]) for tool in request.tools),
        ]
        for part in request.parts:
            calls = part.calls if isinstance(part, Reply) else ()
            texts += [part.text, *(json.dumps(call.arguments, ensure_ascii=False) for call in calls)]
        return sum(tokens_in(text) + TOKENS_PER_MESSAGE for text in texts)


def turns_in(path: Path) -> Iterator[Turn]:
    turn, said = None, ""
    for number, record in enumerate(claude_code.read(Source(path))):
        if record.role is Role.USER and record.text.strip():
            yield from [turn] if turn else []
            turn, said = Turn(record.text), ""
        elif turn and record.role is Role.ASSISTANT:
            said += record.text
        elif turn and record.role is Role.CALL:
            turn.replies.append(Reply(said, (Call(f"call_{number}", TOOL, json.loads(record.text)),)))
            said = ""
        elif turn and record.role is Role.RESULT:
            turn.results.append(record.text)
    yield from [turn] if turn else []


def replay(path: Path, provider: Provider, tally: Counter[str]) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Memory.open(scratch, home=Path(scratch, "home"), embedder="none") as memory,
        closing(memory.journal()) as journal,
    ):
        extensions = Extensions(more_tools=lambda: [provider.turn.tool()])
        toolkit = Toolkit(memory, journal, Permissions(Mode.NOTHING, None, None), memory.place.root, extensions)
        session = CodingSession(toolkit, provider, max_steps=10_000)
        for provider.turn in turns_in(path):
            tally["turns"] += 1
            try:
                deque(session.turn(provider.turn.task), maxlen=0)
            except ModelError:
                tally["turns ended for want of room"] += 1


def _is_paired(request: Request) -> bool:
    waiting: list[str] = []
    for part in request.parts:
        if isinstance(part, Result) != bool(waiting) or (isinstance(part, Result) and part.call_id != waiting.pop(0)):
            return False
        waiting += [call.id for call in part.calls] if isinstance(part, Reply) else []
    return not waiting


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--window", type=int, default=8000)
    arguments = parser.parse_args()
    tally = Counter({"turns ended for want of room": 0})
    for path in sorted(arguments.folder.rglob("*.jsonl")):
        tally["transcripts"] += 1
        replay(path, Provider(arguments.window, tally), tally)
    for what, count in sorted(tally.items()):
        print(f"{count:7,} {what}")


if __name__ == "__main__":
    main()
