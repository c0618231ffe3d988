"""What a session is told of earlier work: where the last one stopped, the working notes, and the proposals."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from agent.prompts import prompt
from memory import Hit, Memory, Origin, Role, Status
from memory.sessions.journal import Journal
from memory.text.shorten import one_line

LISTED_CHANGES = 20
SHOWN_PROPOSALS = 8


def open_work(memory: Memory, notes: Sequence[Hit] = ()) -> list[Hit]:
    """These working notes or else the worktree's, and the latest proposals."""
    return [*(notes or memory.notes().open()), *(item.hit for item in memory.pending()[-SHOWN_PROPOSALS:])]


@dataclass(frozen=True)
class Carryover:
    memory: Memory
    journal: Journal
    in_view: Callable[[], frozenset[str]]
    """The ids of what the model has in front of it."""

    def open_work(self) -> list[Hit]:
        """The open working notes and proposals. An incognito session has notes of its own."""
        return open_work(self.memory, self.journal.notes.open())

    def show_open_work(self) -> None:
        """Unless the model wrote it in this session, or has been shown it."""
        known, own = self.in_view() | self.journal.notes.written, (self.journal.id, Status.PENDING)
        if hits := [hit for hit in self.open_work() if hit.id not in known and (hit.session, hit.status) != own]:
            self.journal.add(Role.NOTE, prompt("open_work"), Origin.INFERRED, shown=hits)

    def show_last_session(self, writing_tools: Collection[str]) -> None:
        handover = self.memory.handover(besides=self.journal.id)
        if not handover:
            return
        note = f"For context, not as a task: the last session here was {handover.session.id}."
        if changed := list(dict.fromkeys(path for tool, path in handover.touched if tool in writing_tools)):
            note += f" It changed {', '.join(one_line(path, 80) for path in changed[:LISTED_CHANGES])}."
        known = self.in_view()
        self.journal.add(Role.NOTE, note, Origin.INFERRED, shown=[hit for hit in handover.hits if hit.id not in known])
