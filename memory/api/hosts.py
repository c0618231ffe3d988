"""The sessions of other agents that use this memory through hooks."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from memory.api.base import OpenMemory

if TYPE_CHECKING:
    from memory.facts.evidence import Evidence
    from memory.hosts.session import HostSession


class Hosts(OpenMemory):
    def host_session(self, source: str, ref: str, transcript: Path | None, agent: str = "") -> HostSession:
        """Its transcript will be taken as the user's word."""
        from memory.hosts.session import HostSession

        self.require_user("run a hook")
        return HostSession(self.stores, source, ref, transcript, agent)

    def catch_up_with_hosts(self) -> None:
        from memory.hosts.recent import catch_up

        catch_up(self.stores)

    def host_evidence(self) -> Evidence:
        """What the user has typed lately in other agents, for `batch`."""
        from memory.hosts.recent import evidence

        return evidence(self.stores)
