"""Rules that bind: a core item that ends in `[never run: PATTERN]` or `[never edit: GLOB]`.

The item is the only copy of its patterns, so editing or forgetting it ends the check.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from memory.core import markdown
from memory.errors import InputError

BINDING = re.compile(r"[ \t]*\[never (run|edit):[ \t]*((?:[^\[\]\n]|\[[^\[\]\n]*\])+)\]", re.IGNORECASE)
ENFORCED = " [enforced]"
LONGEST_PATTERN = 60
MOST_WORDS = 6
MOST_PATTERNS = 6


@dataclass(frozen=True)
class Rule:
    text: str
    """Without its patterns."""
    never_run: tuple[str, ...] = ()
    never_edit: tuple[str, ...] = ()

    @staticmethod
    def parse(item: str) -> "Rule":
        found = [(kind.lower(), pattern.strip().strip("`")) for kind, pattern in BINDING.findall(item)]
        run, edit = (tuple(pattern for kind, pattern in found if kind == wanted) for wanted in ("run", "edit"))
        return Rule(BINDING.sub("", item), run, edit)

    @property
    def binds(self) -> bool:
        return bool(self.never_run or self.never_edit)

    def __str__(self) -> str:
        marks = [*(f" [never run: {p}]" for p in self.never_run), *(f" [never edit: {p}]" for p in self.never_edit)]
        return (self.text.rstrip() if marks else self.text) + "".join(dict.fromkeys(marks))


def bound(text: str, never_run: Iterable[str] = (), never_edit: Iterable[str] = ()) -> Rule:
    """The rule in `text`, with these patterns too."""
    rule = Rule.parse(text)
    run, edit = (tuple(" ".join(pattern.split()) for pattern in given) for given in (never_run, never_edit))
    for pattern in (*run, *edit):
        if not BINDING.fullmatch(f"[never run: {pattern}]") or not pattern:
            raise InputError(f"The pattern {pattern!r} is empty, or has a bracket without its pair. Use * there.")
    return Rule(rule.text, rule.never_run + run, rule.never_edit + edit)


def check_pattern_limits(rule: Rule) -> None:
    """A model's patterns must not be able to carry a message, or to stop everything."""
    patterns = (*rule.never_run, *rule.never_edit)
    for pattern in patterns:
        is_long = len(pattern) > LONGEST_PATTERN or len(pattern.split()) > MOST_WORDS or len(patterns) > MOST_PATTERNS
        if is_long or not re.search(r"\w\w", re.sub(r"\[.*?\]", "", pattern)):
            raise InputError(
                f"Give up to {MOST_PATTERNS} patterns, each of up to {MOST_WORDS} words and {LONGEST_PATTERN} "
                "characters, and with a literal word in it, such as `git push*`."
            )


def rules_in(core: str) -> list[Rule]:
    return [rule for item in markdown.whole_items(core) if (rule := Rule.parse(" ".join(item.split()))).binds]


def for_a_model(core: str) -> str:
    """A model may have chosen a pattern, so none is sent back among the instructions."""
    return re.sub(f"(?:{BINDING.pattern})+", ENFORCED, core, flags=re.IGNORECASE)
