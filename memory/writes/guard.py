"""The guard against planted rules: what a model's write becomes, and whether it has to wait for the user.

Text that the user did not write can tell a model what to remember, and no count of shared words can tell a rewording
from a lie. So once a session has seen such text, the model's wording is not judged but replaced: what steers later
sessions is stored in the user's own clauses, or else is only proposed.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from memory.core import markdown
from memory.core.rules import ENFORCED, Rule
from memory.facts.evidence import Evidence, was_tried
from memory.facts.lifecycle import Fact
from memory.facts.quotes import Said, best_match, observed, quoted
from memory.home.stores import Stores
from memory.store import core_revisions
from memory.store.hits import hit_of
from memory.text import clauses
from memory.text.words import canonical, gist_of
from memory.types import Entry, Kind, Origin, Scope
from memory.writes.operations import CoreAppend, CoreReplace, Write

MOST_REMOVED = 2
MOST_UNSUPPORTED = 20
"""After this many core edits in one session, each further line needs the user's words."""
STANDARD_HEADINGS = ("Project", "Rules", "Conventions", "Commands", "Preferences", "User", "Persona")
TOKEN = re.compile(r"[~./]*\w(?:[\w./:-]*[\w/])?|\S")
NUMBER_OR_PATH = re.compile(r"[\d/]|\w\.\w")

NOT_SAID = "the user typed no statement that shares words with it"
NOT_THIS_TURN = "it needs a statement in the user's latest message"
NOT_ABOUT_IT = "the user's latest message has no statement about what it would replace"


@dataclass(frozen=True)
class Verdict:
    write: Write
    objection: str | None = None
    """Why it has to wait, if it has to."""
    said: Said | None = None
    """The user's clauses, if they are what is stored."""


@dataclass(frozen=True)
class Guard:
    stores: Stores
    evidence: Evidence

    def judge(self, write: Write, quote: str | None) -> Verdict:
        match write:
            case CoreAppend():
                return self._append(write, quote)
            case CoreReplace():
                return self._replace(write, quote)
            case Fact():
                return self._fact(replace(write, session=self.evidence.session), quote)

    def _append(self, write: CoreAppend, quote: str | None) -> Verdict:
        write = replace(write, text=write.text.replace(ENFORCED, ""))
        store, rule, is_global = self.stores[write.scope], Rule.parse(write.text), write.scope is Scope.GLOBAL
        said = self._said(rule.text, quote, this_turn=is_global)
        write = replace(write, sources=said.sources if said else observed(rule.text, quote, self.evidence)[1])
        is_flooding = core_revisions.count_by(store.db, self.evidence.session) >= MOST_UNSUPPORTED
        if not (self.evidence.exposed or is_flooding):
            return Verdict(write)
        if not said:
            return Verdict(write, NOT_THIS_TURN if is_global else NOT_SAID)
        if self._is_outdated(said):
            return Verdict(write, "core has changed on this subject since the user said that")
        title = markdown.title_of(write.section)
        if not markdown.has_section(store.core.text_to_edit(), title):
            standard = (name for name in STANDARD_HEADINGS if canonical(name) == canonical(title))
            title = next(standard, markdown.default_section(write.scope))
        return Verdict(replace(write, section=title, text=str(replace(rule, text=said.text))), said=said)

    def _replace(self, write: CoreReplace, quote: str | None) -> Verdict:
        core = self.stores[write.scope].core.text_to_edit()
        stays_enforced, write = ENFORCED in write.new, replace(write, new=write.new.replace(ENFORCED, ""))
        before, after = markdown.lines_changed(core, write.old, write.new)
        start, stop = core.index(write.old), core.index(write.old) + len(write.old)
        touched = [span for span in markdown.item_spans(core) if span[0] < stop and span[1] > start]
        said = self._said(write.new, quote, this_turn=True) or self._said(after, quote, this_turn=True)
        write = replace(write, sources=said.sources if said else ())
        if Rule.parse(after).binds or any(Rule.parse(core[slice(*span)]).binds for span in touched):
            write = _whole_rule(write, core[slice(*touched[0])], said, stays_enforced) if len(touched) == 1 else write
            return Verdict(write, "only the user can change a rule that is enforced")
        changed = markdown.replace(core, write.old, write.new)
        removed = len(markdown.item_spans(core)) - len(markdown.item_spans(changed))
        if not self.evidence.exposed and removed <= MOST_REMOVED:
            return Verdict(write)
        if not write.new.strip() or removed > 0:
            return Verdict(write, "removing a line from core needs the user's approval")
        if len(touched) != 1 or re.search(r"^#", before, re.MULTILINE):
            return Verdict(write, "it changes a heading, or several lines at once")
        item = core[slice(*touched[0])]
        # A line that keeps some of its old words has no one source, so none is recorded.
        if self._source_of_new_values(before, after):
            return Verdict(replace(write, sources=()))
        # The user's clauses take the place of whole sentences, so that they complete none of the old ones.
        spans = [(a + touched[0][0], z + touched[0][0]) for a, z in (each.span for each in clauses.split(item))]
        spans = [span for span in spans if span[0] < stop and span[1] > start]
        old = core[spans[0][0] : spans[-1][1]] if spans else ""
        if not (said and gist_of(said.text) & gist_of(old)):
            return Verdict(write, NOT_ABOUT_IT)
        rest = core[spans[-1][1] : touched[0][1]]
        # If the model means to keep another rule from the same sentence, that stays whole, and the later one follows.
        keeps_some = any(part.strip() in after and not gist_of(part) & gist_of(said.text) for part in _parts(old))
        keeps_some |= _only_qualifies(before, after)
        new = _joined(
            core[touched[0][0] : spans[0][0]],
            old if keeps_some else "",
            said.text,
            rest,
        )
        write = replace(write, sources=write.sources if new == said.text else ())
        if canonical(new) in map(canonical, markdown.whole_items(core.replace(item, "", 1))):
            new = ""  # The new rule was added before the old one was taken out.
        return Verdict(replace(write, old=item, new=new), said=said)

    def _fact(self, fact: Fact, quote: str | None) -> Verdict:
        fact = self._with_origin(fact, quote)
        store, old = self.stores.get(fact.replaces) if fact.replaces else (None, None)
        if old and old.kind is fact.kind and not old.valid_to and canonical(old.text) == canonical(fact.text):
            return Verdict(replace(fact, replaces=None))  # It renews a stale fact.
        if not self.evidence.exposed:
            return Verdict(fact)
        if store and old and Origin.USER in (old.origin, hit_of(store.db, old).rests_on_origin):
            if giving := self._source_of_new_values(old.text, fact.text, since=old):
                return Verdict(replace(fact, origin=old.origin, sources=giving.sources))
            said = self._said(fact.text, quote, this_turn=True)
            if not (said and said.message.time >= old.time and gist_of(said.text) & gist_of(old.text)):
                return Verdict(fact, NOT_ABOUT_IT)
        elif fact.kind is not Kind.PROCEDURE or fact.origin is Origin.USER or was_tried(fact.text, self.evidence):
            return Verdict(fact)
        elif not (said := self._said(fact.text, quote)):
            return Verdict(fact, "the user did not give this procedure, and not all of its commands succeeded here")
        return Verdict(replace(fact, text=said.text, origin=Origin.USER, sources=said.sources), said=said)

    def _with_origin(self, fact: Fact, quote: str | None) -> Fact:
        messages = [*self.evidence.earlier, *self.evidence.entries]
        same = quoted(fact.text, messages)
        if same and _is_copy(fact.text, same):
            return replace(fact, origin=Origin.USER, sources=same.sources)
        origin, sources = observed(fact.text, quote, self.evidence)
        said = quoted(quote, messages) if quote else None
        if said := said or (None if sources else best_match(fact.text, self.evidence.entries)):
            origin, sources = Origin.INFERRED, said.sources
        if fact.kind is Kind.PROCEDURE and was_tried(fact.text, self.evidence):
            origin = Origin.OBSERVED
        return replace(fact, origin=origin, sources=sources)

    def _said(self, claim: str, quote: str | None, *, this_turn: bool = False) -> Said | None:
        """The user's clauses that the model points to, if they are about the same thing as its own text."""
        own: Sequence[Entry] = self.evidence.turn if this_turn else self.evidence.entries
        said = quoted(quote, own if this_turn else [*self.evidence.earlier, *own]) if quote else None
        if said is None:
            return best_match(claim, own)
        return said if gist_of(claim) & gist_of(said.text) else None

    def _source_of_new_values(self, old: str, new: str, since: Entry | None = None) -> Said | None:
        """The clauses that give the new numbers or paths, if nothing else differs and they are about the old text."""
        before, after = TOKEN.findall(old), TOKEN.findall(new)
        swaps = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
        if len(before) != len(after) or not swaps or not all(NUMBER_OR_PATH.search(t) for pair in swaps for t in pair):
            return None
        said = quoted("…".join(token for _, token in swaps), self.evidence.turn)
        if (
            not said
            or clauses.DENIAL.search(said.text)
            or (since and said.message.time < since.time)
            or not gist_of(said.text) & gist_of(old)
        ):
            return None
        return said if {token for _, token in swaps} <= set(TOKEN.findall(said.text)) else None

    def _is_outdated(self, said: Said) -> bool:
        """Whether core has changed on their subject since these words, other than because of their own message."""
        if said.message in self.evidence.turn:
            return False
        subject = gist_of(said.text)
        for store in self.stores:
            history = core_revisions.newest_first(store.db)
            for revision, (text, earlier) in zip(history, pairwise([*(r.text for r in history), ""]), strict=True):
                if revision.time < said.message.time:
                    break
                changed = set(markdown.items(text)) ^ set(markdown.items(earlier))
                sources = {source.id for source in core_revisions.sources_of(store.db, revision.number)}
                if said.message.id not in sources and subject & gist_of("\n".join(changed)):
                    return True
        return False


def _whole_rule(write: CoreReplace, item: str, said: Said | None, stays_enforced: bool) -> CoreReplace:
    """A model is not shown a rule's patterns. They go with the old rule, unless it marks the new one as enforced."""
    old, given = Rule.parse(item), Rule.parse(write.new.removeprefix("- "))
    part = Rule.parse(write.old.removeprefix("- ")).text.strip()
    if part not in old.text:
        return write
    is_whole = canonical(part) == canonical(old.text)
    text = (said.text if said and given.text else given.text) if is_whole else old.text.replace(part, given.text, 1)
    patterns = old if stays_enforced and not given.binds else given
    return replace(write, old=item, new=str(replace(patterns, text=text)) if text.strip() else "")


def _parts(sentence: str) -> list[str]:
    return [part for part in re.split(r"[,;，；]", sentence) if gist_of(part)]


def _only_qualifies(old: str, new: str) -> bool:
    """Whether `new` has all the words of `old` in their order, and denies no more: it adds an exception."""
    words = iter(re.findall(r"\w+", new.casefold()))
    keeps_all = all(word in words for word in re.findall(r"\w+", old.casefold()))
    return keeps_all and len(clauses.DENIAL.findall(new)) == len(clauses.DENIAL.findall(old))


def _joined(*sentences: str) -> str:
    *earlier, last = (sentence.strip() for sentence in sentences if sentence.strip())
    return " ".join([*(f"{each}." if each[-1].isalnum() else each for each in earlier), last])


def _is_copy(text: str, said: Said) -> bool:
    """Whether it is those clauses, with or without an opening such as "Remember that"."""
    opening = clauses.OPENING.match(text)
    return canonical(said.text) in (canonical(text), canonical(text[opening.end() if opening else 0 :]))
