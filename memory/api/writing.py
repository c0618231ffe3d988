"""Saving, reviewing, forgetting and sharing."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from memory.api.finding import Finding
from memory.arguments import choice, several
from memory.core.file import Core
from memory.facts import lifecycle
from memory.forget.target import Target
from memory.store.hits import hit_of
from memory.team import sharing
from memory.types import (
    Hit,
    Kind,
    Receipt,
    Relation,
    Scope,
)

if TYPE_CHECKING:
    from memory.core.rules import Rule
    from memory.facts.evidence import Evidence
    from memory.forget.plan import Plan
    from memory.writes.batch import WriteBatch
    from memory.writes.operations import Written
    from memory.writes.review import Pending


class Writing(Finding):
    def remember(
        self,
        text: str,
        *,
        kind: Kind | str = Kind.FACT,
        scope: Scope | str = Scope.REPO,
        files: Sequence[str] = (),
        replaces: str | None = None,
        at: datetime | None = None,
        relations: Sequence[Relation] = (),
    ) -> Hit:
        """Save a fact or a procedure. `files` are `PATH` or `PATH::SYMBOL`, and `at` is since when it holds."""
        batch, kind, scope, files = self.batch(), choice(Kind, kind), choice(Scope, scope), several(files)
        batch.save(text, kind=kind, scope=scope, files=files, replaces=replaces, valid_from=at, relations=relations)
        written = next(each for each in batch.commit() if not each.dropped)
        sharing.settle(self.stores, self._team)
        return self.show(written.id or "").hit

    def remember_in_core(self, text: Rule | str, section: str = "Project", scope: Scope = Scope.REPO) -> Written:
        batch = self.batch()
        batch.append_to_core(section, text, scope)
        return batch.commit()[0]

    def retire(self, id: str, at: datetime | None = None) -> Hit:
        """End a fact that no longer holds. Its history stays."""
        self.require_user("retire a fact")
        db = self.stores.get(id)[0].db
        ended = lifecycle.retire(db, id, at)
        sharing.settle(self.stores, self._team)
        return hit_of(db, ended)

    def core(self, scope: Scope = Scope.REPO) -> Core:
        return self.stores[scope].core

    def read_core(self, scope: Scope | str = Scope.REPO) -> str:
        """Core's Markdown, with the patterns of its binding rules."""
        return self.core(choice(Scope, scope)).read().text

    def batch(self, evidence: Evidence | None = None, doubt: str | None = None) -> WriteBatch:
        """Writes that commit together. With `evidence` they are a model's, and are checked against it."""
        from memory.facts.evidence import Evidence
        from memory.writes.batch import WriteBatch

        return WriteBatch(self.stores, evidence or (None if self.is_user else Evidence()), doubt)

    def pending(self) -> list[Pending]:
        from memory.writes.review import to_decide

        return to_decide(self.stores)

    def pending_count(self) -> int:
        """Quicker than `pending`, which has to read each write."""
        from memory.store import pending

        return len(pending.oldest_first(self.stores.repo.db))

    def approve(self, id: str) -> Written:
        from memory.writes.review import approve

        self.require_user("approve a write")
        return approve(self.stores, id)

    def reject(self, id: str) -> None:
        from memory.writes.review import reject

        self.require_user("reject a write")
        reject(self.stores.repo.db, id)

    def preview(self, target: Target) -> Plan:
        """What `forget` would erase."""
        from memory.forget.select import plan_for

        return plan_for(self.stores, target)

    def forget(self, target: Target | str) -> Receipt:
        """Erase an id, a phrase or more, with all that was derived from it, down to the bytes."""
        from memory.forget.erase import erase

        self.require_user("forget")
        receipt = erase(self.stores, Target.of(target) if isinstance(target, str) else target)
        return sharing.erase_team_copies(self.stores, self._team, receipt)

    def forget_repeats(self, done: Plan, session: str) -> None:
        """Erase what a session has said again since `done` was carried out."""
        from memory.forget.erase import erase_repeats

        erase_repeats(self.stores, done, session)

    def share(self, id: str) -> Hit:
        """Publish a current fact or procedure to the team."""
        self.require_user("share a fact")
        return sharing.share(self.stores, self._team, id)

    def withdraw(self, id: str) -> None:
        """Delete the team's copy of a fact. The fact itself stays."""
        self.require_user("withdraw a fact")
        sharing.withdraw(self.stores, self._team, id)

    def shared(self) -> set[str]:
        return sharing.published(self.stores)
