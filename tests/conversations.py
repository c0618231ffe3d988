"""A coding session over a real store and work tree, with a scripted model and no wire in between."""

from collections import deque
from dataclasses import fields
from itertools import count

from agent.context import builder
from agent.events import Text, Usage
from agent.llm.types import Call, Reply, Result, TooLongError
from agent.session import CodingSession
from agent.toolkit import Extensions, Toolkit
from agent.workspace.permissions import Mode, Permissions

RECAP = "Notes: the work is under way."
CALL_NUMBERS = count(1)


def call(tool, /, **arguments):
    return Call(f"call_{next(CALL_NUMBERS)}", tool, arguments)


def text_of(request):
    return "\n".join([*request.system, *(part.text for part in request.parts)])


def assert_paired(request):
    waiting = []
    for part in request.parts:
        if isinstance(part, Result):
            assert waiting.pop(0) == part.call_id
        else:
            assert not waiting
            waiting = [call.id for call in part.calls] if isinstance(part, Reply) else []
        assert part.text or waiting
    assert not waiting


class ScriptedModel:
    """Each item of `script` is an answer, a call, a list of calls, an exception, or a function that gives one."""

    name = "scripted"

    def __init__(self, window=100_000):
        self.window = self.true_window = window
        self.names_its_window = True
        self.density = 1
        self.script = deque()
        self.requests = []
        self.recaps = []

    def stream(self, request, cancel=None):
        assert_paired(request)
        if builder.tokens_in(request) > self.true_window:
            raise TooLongError("Too long.", self.true_window if self.names_its_window else None)
        (self.requests if request.tools else self.recaps).append(request)
        item = self.script.popleft() if request.tools else RECAP
        item = item() if callable(item) else item
        if isinstance(item, BaseException):
            raise item
        usage = Usage(int(builder.tokens_in(request) * self.density), 5)
        if isinstance(item, str):
            yield Text(item)
            return Reply(item, usage=usage)
        return Reply("", tuple(item) if isinstance(item, list) else (item,), usage=usage)

    def play(self, events, script):
        """The requests that were made while `events` ran."""
        self.script, before = deque(script), len(self.requests)
        self.events = list(events)
        return self.requests[before:]


class Conversation:
    def __init__(self, memory, model=None, resume=None, incognito=False, allow=Mode.ALL, ask=None, **options):
        self.model = model or ScriptedModel()
        self.journal = memory.journal(resume, incognito=incognito)
        extensions = Extensions(**{it.name: options.pop(it.name) for it in fields(Extensions) if it.name in options})
        toolkit = Toolkit(memory, self.journal, Permissions(allow, None, ask), memory.place.root, extensions)
        self.session = CodingSession(toolkit, self.model, **options)

    def turn(self, text, *script, attachments=(), **options):
        return self.model.play(self.session.turn(text, attachments, **options), script or ["Done."])

    def events(self, kind):
        return [event for event in self.model.events if isinstance(event, kind)]
