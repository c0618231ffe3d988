"""Searching and looking at what is there."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from memory.api.base import OpenMemory
from memory.arguments import choice, several, zoned
from memory.facts import graph
from memory.recall import search as searching
from memory.recall.auto import within_budget
from memory.recall.request import Search
from memory.secrets.redaction import redacted
from memory.store import facts as fact_rows
from memory.store import log
from memory.team import lookup
from memory.types import (
    SAVED_KINDS,
    Edge,
    Hit,
    Kind,
    LogEntry,
    Mode,
    Scope,
    Status,
    Story,
)

if TYPE_CHECKING:
    from memory.export.overview import Overview


class Finding(OpenMemory):
    def recall(
        self,
        query: str,
        k: int = 10,
        *,
        mode: Mode | str = Mode.HYBRID,
        kinds: Sequence[Kind | str] = (),
        since: datetime | None = None,
        until: datetime | None = None,
        file: str | None = None,
        auto: bool = False,
        as_of: datetime | None = None,
        all_repos: bool = False,
    ) -> list[Hit]:
        """The best hits first. With `auto`, only those that are clearly relevant."""
        wanted = tuple(choice(Kind, kind) for kind in several(kinds))
        search = Search(query, k, choice(Mode, mode), wanted, zoned(since), zoned(until), file, auto=auto)
        return self.search(search, as_of=zoned(as_of), all_repos=all_repos)

    def search(self, search: Search, *, as_of: datetime | None = None, all_repos: bool = False) -> list[Hit]:
        with lookup.joined(self.stores, self._team, search):
            return searching.find(self.stores, search, as_of, all_repos)

    def lacks_commits(self) -> bool:
        """Whether none of this git repository's commits has been imported yet."""
        return searching.lacks_commits(self.stores)

    def count_unembedded(self) -> int:
        """How many passages wait for `embed`. Until then, only keywords find them."""
        return sum(store.index.count_due() for store in self.stores)

    def about_code(
        self,
        read: Mapping[str, range | None],
        output: str = "",
        *,
        task: str = "",
        session: str | None = None,
        shown: Collection[str] = (),
    ) -> list[Hit]:
        """The decisions about code that was `read` (some lines of a path, or all), or is in a traceback in `output`.

        `task` is what the user asked for. What was said in `session`, and the ids in `shown`, are left out.
        """
        from memory.recall.code.decisions import about_code

        return about_code(self.stores, read, output, task, session, shown)

    def history(self, code: str) -> list[Hit]:
        """The commits, sessions and facts about `PATH` or `PATH::SYMBOL`, newest first."""
        from memory.recall.code.history import history_of

        return history_of(self.stores, code)

    def neighbours(self, text: str, besides: str | None = None) -> list[Hit]:
        """The facts that one with this text might be a correction of."""
        return searching.neighbours(self.stores, text, besides)

    def known_facts(self, text: str, k: int) -> list[Hit]:
        """The facts that still hold and are nearest to a text, as many as fit beside it."""
        found = self.recall(text, k, kinds=SAVED_KINDS) if text.strip() else []
        return list(within_budget(hit for hit in found if hit.status is not Status.SUPERSEDED))

    def show(self, id: str) -> Story:
        """One memory, with its sources and its history."""
        from memory.recall.provenance import story_of

        return lookup.story_of(self.stores, self._team, id) or story_of(self.stores, id)

    def graph(self, entity: str, as_of: datetime | None = None) -> list[Edge]:
        """An entity's relations: those that held at `as_of`, or all that ever did."""
        return [edge for store in self.stores for edge in graph.around(store.db, redacted(entity), zoned(as_of))]

    def known(self, kinds: Sequence[Kind] = SAVED_KINDS, *, all_repos: bool = False) -> list[Hit]:
        """All that is of these kinds, newest first, whether or not it still holds."""
        from memory.facts.listing import newest_first

        return newest_first(self.stores, kinds, all_repos=all_repos)

    def overview(self) -> Overview:
        """All that `mem view` shows."""
        from memory.export.overview import overview

        return overview(self.stores)

    def log(self) -> list[LogEntry]:
        """Writes, approvals and erasures, newest first."""
        entries = [entry for scope in Scope for entry in log.newest_first(self.stores[scope].db, scope)]
        return sorted(entries, key=lambda entry: entry.time, reverse=True)

    def newest_ids(self, limit: int, *, facts_only: bool = False) -> list[tuple[str, str]]:
        """Ids to offer for completion, each with the start of its text."""
        return [row for store in self.stores for row in fact_rows.newest_ids(store.db, limit, facts_only=facts_only)]
