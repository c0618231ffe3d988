"""The user's hooks at a session's start, at each prompt and at a turn's end."""

from collections.abc import Generator, Iterator, Sequence

from agent.context.builder import last_recap
from agent.events import Event, Notice
from agent.hooks.base import LoopHooks
from agent.hooks.user.config import HookEvent
from agent.hooks.user.dispatch import Dispatcher, StoppedByHookError, from_a_hook
from agent.hooks.user.running import Verdict
from agent.llm.types import Reply
from memory import Origin, Role
from memory.text.shorten import one_line

MOST_RETURNS = 8
"""How often in a row Stop hooks may send the model back to work."""


class TurnHooks(LoopHooks):
    """One lasts for a whole session. What hooks say is held until the next request, so that it follows the prompt."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._journal = dispatcher.journal
        self._has_started = False
        self._recap = self._last_recap()
        self._returns = 0
        self._notes: list[str] = []
        self._notices: list[str] = []

    def admit(self, prompt: str) -> None:
        """Call this before the prompt is stored. Raises `StoppedByHookError` if a hook blocks it."""
        if not self._has_started:
            # The output of a `!command` may come before the first prompt.
            is_resumed = any(message.role is Role.USER for message in self._journal.unpaged)
            self._start("resume" if is_resumed else "clear" if self._dispatcher.is_cleared else "startup")
        self._returns = 0
        verdicts = self._dispatcher.fire(HookEvent.PROMPT, prompt=prompt)
        if reasons := [it.halt or it.objection for it in verdicts if it.halt or it.objection]:
            raise StoppedByHookError(f"A hook blocked this message, so the model did not get it: {' '.join(reasons)}")
        self._hold(HookEvent.PROMPT, verdicts)

    def before_reply(self) -> Iterator[Event]:
        if (recap := self._last_recap()) != self._recap:
            self._recap = recap
            self._start("compact")
        while self._notes:
            self._journal.add(Role.NOTE, self._notes.pop(0), Origin.OBSERVED)
        while self._notices:
            yield Notice(self._notices.pop(0))

    def before_finish(self, reply: Reply) -> Generator[Event, None, bool]:
        details = {"stop_hook_active": self._returns > 0, "last_assistant_message": reply.text}
        verdicts = self._dispatcher.fire(HookEvent.STOP, **details)
        yield from (Notice(it.notice) for it in verdicts if it.notice)
        if halt := next((it.halt for it in verdicts if it.halt), ""):
            yield Notice(f"A hook ended the turn: {halt}")
            return False
        if not (reason := "\n".join(text for it in verdicts for text in (it.objection, it.context) if text)):
            return False
        if self._returns >= MOST_RETURNS:
            yield Notice(f"A Stop hook kept this turn going {MOST_RETURNS} times, so it ends anyway.")
            return False
        self._returns += 1
        note = f"{from_a_hook(HookEvent.STOP, reason)}\nDeal with that before you finish."
        self._journal.add(Role.NOTE, note, Origin.OBSERVED)
        yield Notice(f"A Stop hook keeps the turn going: {one_line(reason, 200)}")
        return True

    def _start(self, source: str) -> None:
        verdicts = self._dispatcher.fire(HookEvent.SESSION_START, source, source=source)
        self._has_started = True
        self._hold(HookEvent.SESSION_START, verdicts)
        self._notices += [f"A SessionStart hook says: {it.objection}" for it in verdicts if it.objection]
        if halt := next((it.halt for it in verdicts if it.halt), ""):
            raise StoppedByHookError(f"A hook ended the turn: {halt}")

    def _hold(self, event: HookEvent, verdicts: Sequence[Verdict]) -> None:
        self._notes += [from_a_hook(event, it.context) for it in verdicts if it.context]
        self._notices += [it.notice for it in verdicts if it.notice]

    def _last_recap(self) -> int | None:
        recap = last_recap(self._journal.unpaged)
        return recap.seq if recap else None
