"""Sessions, with their notes, their undo log and the queue for sleep."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from memory.api.base import OpenMemory
from memory.secrets.redaction import redacted
from memory.store import prompts, sessions
from memory.types import (
    Hit,
    Session,
)

if TYPE_CHECKING:
    from memory.sessions.journal import Journal
    from memory.sessions.notes import Notes
    from memory.sessions.sleep_queue import SleepQueue
    from memory.sessions.transcript import Handover, TurnContext
    from memory.sessions.undo_log import UndoLog


class Sessions(OpenMemory):
    def journal(self, resume: str | None = None, *, incognito: bool = False) -> Journal:
        """Open a new session, or an earlier one."""
        from memory.sessions.journal import Journal

        id = None if resume is None else self.session(resume).id
        return Journal(self.stores, id, incognito=incognito)

    def sessions(self, limit: int | None = None) -> list[Session]:
        """Newest first."""
        return sessions.newest_first(self.stores.repo.db, limit)

    def session(self, id: str) -> Session:
        return sessions.get(self.stores.repo.db, id)

    def last_session(self, besides: str | None = None) -> str | None:
        """The id of this worktree's latest session."""
        return sessions.last_in(self.stores.repo.db, self.place.root, besides)

    def transcript(self, session: str, *, with_rewound: bool = True) -> list[Hit]:
        """A session's messages. Pass `with_rewound=False` if a model will read them."""
        from memory.sessions.transcript import hits_of

        return hits_of(self.stores.repo.db, self.session(session).id, with_rewound=with_rewound)

    def handover(self, besides: str | None = None) -> Handover | None:
        """Where this worktree's last session stopped."""
        from memory.sessions.transcript import handover

        last = self.last_session(besides)
        return handover(self.stores, last) if last else None

    def why(self, session: str, turn: int | None = None) -> TurnContext:
        """What a turn's answer was shown; by default the last turn's."""
        from memory.sessions.transcript import context_of

        return context_of(self.stores, session, turn)

    def notes(self, session: str | None = None, time: datetime | None = None) -> Notes:
        """This worktree's working notes: for the user to edit, or for a past session as of `time`."""
        from memory.sessions.notes import Notes

        return Notes(self.stores.repo.db, self.place.root, session, time)

    def undo_log(self) -> UndoLog:
        """This worktree's changes, outside any session."""
        from memory.sessions.undo_log import UndoLog

        return UndoLog(self.stores.repo.db, "", self.place.root)

    def sleep_queue(self) -> SleepQueue:
        from memory.sessions.sleep_queue import SleepQueue

        return SleepQueue(self.stores)

    def prompt_history(self) -> list[str]:
        """Newest first."""
        return [prompt.text for prompt in prompts.newest_first(self.stores.repo.db)]

    def note_prompt(self, session: str, text: str) -> None:
        prompts.add(self.stores.repo.db, session, redacted(text))
