"""A repository's latest sessions in other agents: catching up with them, and what the user typed there."""

import time
from dataclasses import replace

from memory.errors import InputError, StoreError
from memory.facts.evidence import Evidence
from memory.home.stores import Stores
from memory.hosts.session import HostSession
from memory.store import hosts, journal, sessions
from memory.types import Role, Scope

SESSIONS = 5
MESSAGES = 200
LIVE_SECONDS = 3600
"""For this long after a prompt, a call over MCP is taken to be answering it."""


def catch_up(stores: Stores) -> None:
    """Import what the latest transcripts have gained. An interrupted or killed turn ends without a hook to do it."""
    for transcript in _latest(stores):
        _, source, ref = transcript.key
        try:
            HostSession(stores, source, ref, transcript.path).take_in()
        except InputError:
            continue  # Its own session has been told that it can't be read.
        except StoreError as error:
            stores.warn(str(error))
            return


def evidence(stores: Stores) -> Evidence:
    """What a write over MCP is checked against. The caller can't say whose it is, so the latest session stands in."""
    from memory.sessions.transcript import evidence_of

    catch_up(stores)
    db, latest = stores.repo.db, _latest(stores)
    is_live = bool(latest) and time.time() - latest[0].active < LIVE_SECONDS
    session = sessions.imported_as(db, *latest[0].key[1:]) if is_live else None
    if session is None:
        return Evidence()
    others = [entry for each in latest[1:] for entry in hosts.last_said(db, *each.key[1:], Role.USER, MESSAGES)]
    earlier = sorted([*others, *sessions.said_lately(db, SESSIONS, besides=session)], key=lambda entry: entry.time)
    own = evidence_of(journal.messages(db, session), session)
    return replace(own, turn=own.turn[-1:], earlier=earlier)


def _latest(stores: Stores) -> list[hosts.Transcript]:
    return hosts.latest_in(stores[Scope.GLOBAL].db, stores.place.store.name, SESSIONS)
