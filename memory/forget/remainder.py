"""What one plan hands on to a later one, which can no longer work it out: the sources that gave it away are gone."""

from dataclasses import astuple, dataclass, field
from functools import partial

from memory.forget import derived
from memory.forget.plan import Cut, Plan, StorePlan
from memory.store import entries
from memory.text.words import spans_of
from memory.types import Role, Source


@dataclass(frozen=True)
class Remainder:
    """For one store, in values that JSON can hold."""

    store: str
    """The name of its folder."""
    cuts: dict[str, list[str]] = field(default_factory=dict)
    """By id, the lines that go; none if all of it does."""
    core_keys: list[str] = field(default_factory=list)
    sources: list[tuple[str, ...]] = field(default_factory=list)
    told: dict[str, list[str]] = field(default_factory=dict)

    @staticmethod
    def of(plan: Plan, part: StorePlan) -> "Remainder":
        """What the plan erases from one store, apart from what its target would select again."""
        cuts = {
            id: list(cut.lines) if cut.left and cut.entry.role is not Role.CALL else []
            for id, cut in part.cuts.items()
            if cut.derived
        }
        told = {session: sorted(texts) for session, texts in plan.told.items()}
        return Remainder(part.store.folder.name, cuts, list(part.core_items), list(map(astuple, part.sources)), told)

    def add_to(self, plan: Plan) -> None:
        for session, texts in self.told.items():
            plan.told[session].update(texts)
        for part in (part for part in plan.stores if part.store.folder.name == self.store):
            for id, lines in self.cuts.items():
                entry = entries.find(part.store.db, id)
                if entry and lines:
                    part.cut(entry, partial(spans_of, lines), derived=True)
                elif entry:
                    part.add(Cut.whole(entry, derived=True))
            derived.remove_from_core(part, self.core_keys)
            part.sources |= {Source(*source) for source in self.sources}
