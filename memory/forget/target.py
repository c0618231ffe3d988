"""What is to be forgotten."""

from dataclasses import dataclass
from datetime import datetime

from memory.errors import InputError
from memory.ids import looks_like_id
from memory.text.encoding import storable


@dataclass(frozen=True)
class Target:
    """Exactly one of the first five is given."""

    phrase: str | None = None
    id: str | None = None
    session: str | None = None
    before: datetime | None = None
    everything: bool = False
    substring: bool = False
    """The phrase counts inside a longer word too."""
    keep_facts: bool = False
    all_repos: bool = False
    local: bool = False
    """The erasure does not reach the user's other machines, and each store that it changes stops syncing."""

    def __post_init__(self) -> None:
        given = [self.phrase is not None, self.id is not None, self.session is not None, self.before, self.everything]
        if sum(map(bool, given)) != 1:
            raise InputError("Name one thing to forget: an id, a phrase, --session ID, --before DATE or --all.")
        if self.phrase is not None and not self.phrase.strip():
            raise InputError("The phrase is empty. Give the words to forget.")
        if self.keep_facts and not (self.session or self.before):
            raise InputError("--keep-facts goes with --session or --before.")
        for name in ("phrase", "id", "session"):
            if text := getattr(self, name):
                object.__setattr__(self, name, storable(text))

    @staticmethod
    def of(text: str, *, substring: bool = False, keep_facts: bool = False, all_repos: bool = False) -> "Target":
        """A memory's id, a session's id or a phrase, whichever `text` is."""
        name = text.strip()
        if substring or not looks_like_id(name):
            return Target(phrase=text, substring=substring, keep_facts=keep_facts, all_repos=all_repos)
        if name.startswith("s_"):
            return Target(session=name, keep_facts=keep_facts, all_repos=all_repos)
        return Target(id=name, keep_facts=keep_facts, all_repos=all_repos)


class _NoTarget(Target):
    def __post_init__(self) -> None:
        """It is the only target that may name nothing."""


NO_TARGET: Target = _NoTarget()
"""Selects nothing. It is for an erasure whose rows are already listed, as in a notice from another machine."""
