"""What leaves a request that has grown too long: first old tool output, then the oldest steps."""

from bisect import bisect_left
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import replace

from agent.cancel import NEVER, CancelToken
from agent.context import builder
from agent.context.builder import Layout
from agent.context.quoting import quote
from agent.events import Event, Notice, Retrying, Stream, Usage
from agent.formats.images import MOST_IMAGES
from agent.llm.types import Model, ModelError, Prompt, Request, TooLongError
from agent.prompts import prompt
from memory.sessions.journal import Journal
from memory.text.shorten import cut_to_tokens, head_and_tail
from memory.types import Hit, Message, Origin, Role

REPLY_SHARE = 1 / 8
LONGEST_RESERVE = 20_000
"""In tokens. The reply needs room in the window too."""
FILL_AFTER_PAGING = 0.5
"""Of the room that the instructions leave. Each paging spoils the provider's cache, so it frees plenty at once."""
FILL_WORTH_A_RECAP = 0.75
RECAP_SHARE = 0.12
LONGEST_RECAP = 1500
WORDS_PER_TOKEN = 0.6
TRANSCRIPT_SHARES = (0.7, 0.35, 0.15)
"""Of the summariser's room. Each is tried if the one before it was too long."""
SHRINK = 0.7
"""What is left of the window after a provider has refused a request without naming its limit."""
DENSEST = 2.5
"""The most tokens that a provider is believed to count for each one that was estimated."""
TOLD_OUTPUT = 600
"""How much of a call or its output goes into a transcript."""


class Pager:
    def __init__(
        self,
        journal: Journal,
        model: Model,
        recap_model: Model | None = None,
        carried: Callable[[], Sequence[Hit]] = tuple,
    ) -> None:
        """`carried` gives what the model must still see after a recap, such as its working notes."""
        self._carried = carried
        self._journal = journal
        self._model = model
        self._recap_model = recap_model or model
        self._known_room: int | None = None
        self._refusal: TooLongError | None = None
        self._density = 1.0
        self._cancel: CancelToken = NEVER
        self._usage = Usage()

    @property
    def layout(self) -> Layout:
        return Layout(self._known_room or room_in(self._model.window), self._journal.trimmed_through)

    def fit(self, frame: Request, cancel: CancelToken = NEVER) -> Generator[Event, None, Request]:
        """`frame` with the conversation in it, paged if need be."""
        self._cancel = cancel
        room = int(self.layout.room / self._density)
        request = self.filled(frame)
        if len(request.images) > MOST_IMAGES:
            self._trim_images()
            request = self.filled(frame)
        if builder.tokens_in(request) <= room:
            return request
        yield from self._make_room(frame, room)
        request = self.filled(frame)
        if (size := builder.tokens_in(request)) > room:
            refusal = f"{self._refusal.reason.rstrip('.')}. " if self._refusal else ""
            setting = "" if self._refusal else " (if this one has one, set MEM_CONTEXT_WINDOW or MEM_PAGE_AT)"
            raise ModelError(
                f"{refusal}The instructions and the task need about {size:,} tokens, and {self._model.name} has room "
                f"for {room:,}. Shorten the message, AGENTS.md or core, or use a model with a larger window{setting}."
            )
        return request

    def filled(self, frame: Request) -> Request:
        """`frame` with the conversation as it stands, whether or not that fits."""
        return replace(frame, parts=builder.parts_of(self._journal.unpaged, self.layout))

    def is_current(self, request: Request) -> bool:
        """False once some of its conversation has been forgotten."""
        return self.filled(request) == request

    def compact(self, cancel: CancelToken = NEVER, focus: str = "") -> Generator[Event, None, None]:
        """Have a recap stand in for the whole conversation. `focus` is what the user wants it to keep."""
        self._cancel = cancel
        if messages := self._in_view():
            yield from self._cover(messages[-1].seq, focus)

    def take_usage(self) -> Usage:
        """What recaps have cost since this was last asked."""
        usage, self._usage = self._usage, Usage()
        return usage

    def calibrate(self, sent: Request, usage: Usage) -> None:
        """Some servers cut a long request without a word, so their own count has to correct the estimate."""
        self._density = min(max(usage.input_tokens / builder.tokens_in(sent), 1), DENSEST)

    def shrink(self, refused: Request, error: TooLongError) -> None:
        """The window is smaller than it was said to be, or the tokens are denser than they were taken to be."""
        size = builder.tokens_in(refused)
        named = room_in(error.window) if error.window else size
        self._refusal = error
        self._known_room = max(named if named < size else int(size * SHRINK), 1)

    def _make_room(self, frame: Request, room: int) -> Generator[Event, None, None]:
        """The last step is touched only if giving up all the others is not enough."""
        fixed = builder.tokens_in(frame)
        goal = fixed + (room - fixed) * FILL_AFTER_PAGING
        self._trim(frame, goal, keep_last=True)
        if fixed < room and self._size(frame) > fixed + (room - fixed) * FILL_WORTH_A_RECAP:
            yield from self._recap(frame, goal, keep_last=True)
        self._trim(frame, room, keep_last=False)
        if fixed < room < self._size(frame):
            yield from self._recap(frame, goal, keep_last=False)

    def _trim(self, frame: Request, goal: float, *, keep_last: bool) -> None:
        layout, messages = self.layout, self._in_view()
        end = max(_cuts(messages, keep_last=keep_last), default=0)
        outputs = [m.seq for m in messages if builder.is_output(m) and layout.trimmed_through < m.seq < end]

        def is_enough(seq: int) -> bool:
            return _size_of(frame, self._journal.unpaged, replace(layout, trimmed_through=seq)) <= goal

        if outputs and self._size(frame) > goal:
            self._journal.trim_through(_first(outputs, is_enough))

    def _trim_images(self) -> None:
        """Providers limit their number, however large the window. Those not yet seen stay if they can."""
        layout, messages = self.layout, self._in_view()
        seqs = [message.seq for message in messages for _ in builder.images_of(message, layout)]
        last_reply = max((message.seq for message in messages if message.role is Role.ASSISTANT), default=0)
        kept = min(max(sum(seq > last_reply for seq in seqs), int(MOST_IMAGES * FILL_AFTER_PAGING)), MOST_IMAGES)
        self._journal.trim_through(seqs[-kept - 1])

    def _recap(self, frame: Request, goal: float, *, keep_last: bool) -> Generator[Event, None, None]:
        layout, messages = self.layout, self._in_view()
        cuts = _cuts(messages, keep_last=keep_last)
        task = max((m.seq for m in messages if m.role is Role.USER), default=0)
        if not cuts or not any(m.role is Role.ASSISTANT or m.seq < task for m in messages if m.seq < cuts[-1]):
            return  # There is only the task, which stays as it is.

        def is_enough(cut: int) -> bool:
            return _size_of(frame, [m for m in messages if m.seq >= cut], layout) <= goal - self._recap_tokens()

        cut = _first(cuts, is_enough)
        yield from self._cover(through=max(message.seq for message in messages if message.seq < cut))

    def _cover(self, through: int, focus: str = "") -> Generator[Event, None, None]:
        yield Notice("Summarising earlier steps to make room.")
        while True:
            transcript = self._transcript(through)
            notes = yield from self._summarise(transcript, focus)
            with self._journal.together():
                # If some of it was forgotten meanwhile, these notes could bring that back.
                if self._transcript(through) == transcript:
                    text = notes or "(No notes could be made.)"
                    self._journal.add(Role.RECAP, text, Origin.INFERRED, covers=through, shown=self._carried())
                    return

    def _transcript(self, through: int) -> str:
        earlier = builder.last_recap(self._journal.unpaged)
        notes = f"Earlier notes:\n{quote(earlier.text)}\n\n" if earlier else ""
        steps = "\n".join(as_transcript(message) for message in self._in_view() if message.seq <= through)
        return f"{notes}Transcript:\n{steps}"

    def _summarise(self, transcript: str, focus: str) -> Generator[Event, None, str]:
        wish = focus and f"The user asks that the notes focus on this: {cut_to_tokens(focus, self._recap_tokens())}"
        system = prompt("recap", words=int(self._recap_tokens() * WORDS_PER_TOKEN), focus=wish).strip()
        room = min(self.layout.room, room_in(self._recap_model.window))
        for share in TRANSCRIPT_SHARES:
            request = Request((system,), (Prompt(cut_to_tokens(transcript, int(room * share))),))
            with suppress(TooLongError):
                notes = yield from self._ask(request)
                return cut_to_tokens(notes.strip(), self._recap_tokens())
        return ""

    def _ask(self, request: Request) -> Generator[Event, None, str]:
        with Stream(self._recap_model.stream(request, self._cancel)) as stream:
            yield from (event for event in stream if isinstance(event, Retrying))
        self._usage += stream.value.usage
        return stream.value.text

    def _recap_tokens(self) -> int:
        return min(int(self.layout.room * RECAP_SHARE), LONGEST_RECAP)

    def _in_view(self) -> list[Message]:
        return builder.in_view(self._journal.unpaged)

    def _size(self, frame: Request) -> int:
        return builder.tokens_in(self.filled(frame))


def as_transcript(message: Message) -> str:
    """A message as a model reads it that took no part in the session."""
    text = message.entry.readable
    if not text:
        return ""
    is_said = message.role in (Role.USER, Role.ASSISTANT)
    whose = f"of {message.entry.tool}" if message.role is Role.RESULT and message.entry.tool else message.entry.speaker
    label = " ".join(filter(None, (message.role, whose, "(failed)" if message.failed else None)))
    return f"[{' '.join(label.split())}]\n{quote(text if is_said else head_and_tail(text, TOLD_OUTPUT))}"


def room_in(window: int) -> int:
    return window - min(int(window * REPLY_SHARE), LONGEST_RESERVE)


def _size_of(frame: Request, messages: Sequence[Message], layout: Layout) -> int:
    return builder.tokens_in(replace(frame, parts=builder.parts_of(messages, layout)))


def _cuts(messages: Sequence[Message], *, keep_last: bool) -> list[int]:
    """The seqs before which the conversation can be cut without parting a call from its result."""
    cuts = [message.seq for message in messages[1:] if message.role in (Role.USER, Role.ASSISTANT)]
    return [*cuts, messages[-1].seq + 1] if messages and not keep_last else cuts


def _first(options: Sequence[int], is_enough: Callable[[int], bool]) -> int:
    """The first that is enough, or else the last."""
    return options[min(bisect_left(options, True, key=is_enough), len(options) - 1)]
