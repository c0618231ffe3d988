"""Writes that commit together or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, replace
from datetime import datetime

from memory.anchors import WorkTree
from memory.core.rules import ENFORCED, Rule, check_pattern_limits
from memory.errors import InputError
from memory.facts.evidence import Evidence
from memory.facts.lifecycle import Fact
from memory.home.stores import Stores
from memory.ids import memory_id
from memory.secrets.redaction import redacted
from memory.store import entries, erasure
from memory.system.git import branch_of
from memory.text.encoding import storable
from memory.text.words import restates
from memory.types import Kind, Relation, Scope
from memory.writes import operations, outbox, review
from memory.writes.guard import Guard, Verdict
from memory.writes.operations import CoreAppend, CoreReplace, Write, Written


class WriteBatch:
    """Each write is tried at once and rolled back, so its maker hears how it will go, and no lock is held meanwhile."""

    def __init__(self, stores: Stores, evidence: Evidence | None, doubt: str | None = None) -> None:
        """`evidence` is what the writer has seen; with none, it is the user. With `doubt`, every write waits."""
        self._stores = stores
        self._author = (evidence.session or "an agent") if evidence else "the user"
        self._evidence = evidence
        self._doubt = doubt
        self._erasures = erasure.count(stores.repo.db)
        self._staged: list[Written] = []

    def __len__(self) -> int:
        return len(self._staged)

    def append_to_core(
        self,
        section: str,
        rule: Rule | str,
        scope: Scope = Scope.REPO,
        *,
        quote: str | None = None,
        doubt: str | None = None,
    ) -> Written:
        text = storable(str(rule))
        if self._evidence:
            check_pattern_limits(Rule.parse(text))
        return self._stage(CoreAppend(storable(section), text, scope), quote, doubt)

    def replace_in_core(self, old: str, new: str, quote: str | None = None) -> Written:
        """In whichever of the two cores has `old`. If neither has, it may be the text or the id of a proposal."""
        old, new = storable(old).replace(ENFORCED, ""), storable(new)
        with self._rehearsal():
            scopes = [scope for scope in Scope if old.strip() and old in self._stores[scope].core.text_to_edit()]
            proposal = None if scopes else review.find_proposal(self._stores.repo.db, old)
        if len(scopes) > 1:
            raise InputError("`old` is in both the repository's core and the global one. Include more of its line.")
        if proposal:
            return self._revise(proposal, old, new, quote)
        if self._evidence:
            check_pattern_limits(Rule.parse(new))
        return self._stage(CoreReplace(old, new, next(iter(scopes), Scope.REPO)), quote)

    def save(
        self,
        text: str,
        *,
        kind: Kind = Kind.FACT,
        scope: Scope = Scope.REPO,
        quote: str | None = None,
        files: Sequence[str] = (),
        replaces: str | None = None,
        valid_from: datetime | None = None,
        relations: Sequence[Relation] = (),
        doubt: str | None = None,
    ) -> Written:
        """Save a fact or a procedure. `doubt` is the writer's own reason to leave the decision to the user."""
        tree = WorkTree(self._stores.place.root)
        cited = tuple(tree.anchor(citation, quote) for citation in files)
        fact = Fact(memory_id(), storable(text), kind, scope, valid_from=valid_from, replaces=replaces or None)
        related = tuple(Relation(*map(storable, astuple(relation))) for relation in relations)
        fact = replace(fact, relations=related, anchors=cited, branch=branch_of(self._stores.place.root))
        if replaces and (proposal := review.find_proposal(self._stores.repo.db, replaces)):
            earlier = proposal.write
            fact = replace(fact, replaces=earlier.replaces if isinstance(earlier, Fact) else None)
            with self._withdrawing(proposal):
                return self._stage(replace(fact, scope=earlier.scope), quote, doubt)
        if replaces:
            with self._rehearsal():
                fact = replace(fact, scope=self._stores.scope_of(self._stores.get(replaces)[0]))
        return self._stage(fact, quote, doubt)

    @contextmanager
    def committing(self) -> Iterator[list[Written]]:
        """Carry out the writes. Whatever else is stored within this commits with them."""
        staged, self._staged = self._staged, []
        with operations.transaction(self._stores):
            forgotten = self._forgotten_lines()
            done = [
                self._carry_out(item) for item in staged if not any(restates(item.text, line) for line in forgotten)
            ]
            yield done
            outbox.post(self._stores, done, self._author)

    def commit(self) -> list[Written]:
        with self.committing() as written:
            return written

    def _revise(self, proposal: Written, old: str, new: str, quote: str | None) -> Written:
        """Withdraw a proposal, and unless nothing is left of it, try it again as changed."""
        write = proposal.write
        text = write.new if isinstance(write, CoreReplace) else write.text
        text = text.replace(old, new) if old in text and new.strip() else new
        with self._withdrawing(proposal) as withdrawal:
            if not text.strip():
                return withdrawal
            check_pattern_limits(Rule.parse(text))
            if isinstance(write, CoreReplace):
                return self._stage(replace(write, new=text), quote)
            return self._stage(replace(write, text=text), quote)

    @contextmanager
    def _withdrawing(self, proposal: Written) -> Iterator[Written]:
        """If what is to take its place fails, it stays."""
        self._staged.append(withdrawal := replace(proposal, objection=None, dropped="withdraw"))
        try:
            yield withdrawal
        except InputError:
            self._staged.remove(withdrawal)
            raise

    def _stage(self, write: Write, quote: str | None = None, doubt: str | None = None) -> Written:
        with self._rehearsal():
            verdict = Guard(self._stores, self._evidence).judge(write, quote) if self._evidence else Verdict(write)
            write, objection = verdict.write, doubt or self._doubt or verdict.objection
            # Even a write that is to wait must be one that could be carried out, and one that changes something.
            written = operations.apply(self._stores, write, self._author)
            if objection and (written.is_new or (isinstance(write, Fact) and write.replaces)):
                written = self._carry_out(Written(write, objection=objection))
            said = verdict.said if written.is_made else None
            overtaken = review.overtaken(self._stores.repo.db, said.text, said.message.time) if said else []
        self._staged.append(written := replace(written, is_quoted=verdict.said is not None))
        self._staged += [replace(proposal, objection=None, dropped="lapse") for proposal in overtaken]
        return written

    def _forgotten_lines(self) -> list[str]:
        """What the writer had seen and has been erased since. A write that tells it again would bring it back."""
        db = self._stores.repo.db
        if self._evidence is None or erasure.count(db) == self._erasures:
            return []
        lines: list[str] = []
        for seen in self._evidence.entries:
            kept = entries.find(db, seen.id)
            lines += set(redacted(seen.text).splitlines()) - set(kept.text.splitlines() if kept else ())
        return lines

    @contextmanager
    def _rehearsal(self) -> Iterator[None]:
        with operations.transaction(self._stores, rehearse=True):
            for item in self._staged:
                self._carry_out(item)
            yield

    def _carry_out(self, staged: Written) -> Written:
        db = self._stores.repo.db
        if staged.dropped:
            return review.drop(db, staged)
        if staged.objection:
            return review.set_aside(db, staged, self._evidence.session if self._evidence else None)
        return replace(operations.apply(self._stores, staged.write, self._author), is_quoted=staged.is_quoted)
