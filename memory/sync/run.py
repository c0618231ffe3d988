"""One sync, from start to end."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace

from memory.errors import InputError
from memory.forget import notices
from memory.forget.erase import clean_all
from memory.home.stores import Stores
from memory.store import export_write
from memory.store import sync as state
from memory.sync import Answer, Decide, Synced, SyncError, SyncSettings, keys, link, sending
from memory.sync.channel import Channel
from memory.sync.link import Link
from memory.sync.receiving import Inbox, Receiver, StoppedError
from memory.sync.remote import Remote, opened
from memory.system.disk import locked
from memory.types import Scope

LOCK_FILE = "sync.lock"
STOPPED = "{} no longer syncs, because of `mem forget --local`. `mem sync --resume` starts it again."
UNNAMED = (
    "{} was not synced: a repository is known by its root commit, and none is found there. "
    "Give it a name with `mem config set team_repo NAME --repo`, the same on each machine."
)
TWO_PROJECTS = (
    "The memory of {root} was not synced: a repository with the same root commit and another origin syncs here. "
    "If the two are different projects, name this one with `mem config set team_repo NAME --repo` on each machine. "
    "If that origin is another URL for the same repository, or it has moved, use {commit} as the name."
)


@dataclass(frozen=True)
class Options:
    all_repos: bool = False
    full: bool = False
    """Read every batch again, and replace them all with a whole one."""
    resume: bool = False
    """Also sync the stores that a local forget has stopped. That forget then travels."""
    decide: Decide = lambda _: Answer.WAIT
    stop: threading.Event | None = None


def sync(stores: Stores, settings: SyncSettings, options: Options) -> Synced:
    passphrase = settings.key or keys.from_keyring()
    if not passphrase:
        raise SyncError("There is no sync key. Set MEM_SYNC_KEY to a passphrase, or run `mem sync` in a terminal.")
    result = Synced()
    with locked(stores.place.home / LOCK_FILE), opened(settings.url) as remote, ExitStack() as others:
        found = keys.keys_of(remote, passphrase)
        result.is_new_place, result.other_keys = found.is_new, found.foreign
        links = _Links(remote, found.own, settings, options, result)
        repos = [stores, *(map(others.enter_context, map(closing, _other_repos(stores))) if options.all_repos else ())]
        wanted = [*((each, Scope.REPO) for each in repos), (stores, Scope.GLOBAL)]
        # All is read before anything is merged, so that a newer format changes nothing.
        inboxes = [Inbox.fetch(each, again=options.full) for each in links.of(wanted)]
        inboxes, refused = _split_by_project(inboxes)
        with suppress(StoppedError):
            for inbox in inboxes:
                _receive(inbox, inboxes, options, result)
            # An erasure in one store can reach into another, so none sends before all have received.
            for each in (inbox.link for inbox in inboxes):
                _send(each, options, result)
        result.not_synced = notices.machines_behind(inbox.link.store for inbox in inboxes)
    if refused:
        for message in (*result.skipped, *result.warnings):
            stores.warn(message)
        raise InputError("\n".join(refused))
    return result


@dataclass(frozen=True)
class _Links:
    remote: Remote
    keys: Sequence[keys.Key]
    settings: SyncSettings
    options: Options
    result: Synced

    def of(self, wanted: Sequence[tuple[Stores, Scope]]) -> Iterator[Link]:
        for stores, scope in wanted:
            label = link.label_of(stores.place, scope)
            label = label[0].upper() + label[1:]
            if state.is_stopped(stores[scope].db) and not self.options.resume:
                self.result.skipped.append(STOPPED.format(label))
            elif scope is Scope.GLOBAL:
                yield Link(stores, scope, self._channel("global"))
            elif name := self.settings.name_of(stores.place):
                yield Link(stores, scope, self._channel(f"repository {name}"))
            elif commit := link.root_commit_of(stores):
                yield Link(stores, scope, self._channel(f"repository {commit}"), commit, link.project_of(stores))
            elif stores is wanted[0][0] or stores.repo.core.read().text or export_write.last_seq(stores.repo.db):
                self.result.skipped.append(UNNAMED.format(label))

    def _channel(self, name: str) -> Channel:
        return Channel(self.remote, self.keys, name)


def _other_repos(stores: Stores) -> Iterator[Stores]:
    for store in stores.within_reach(all_repos=True):
        if store.folder not in (stores.place.store, stores.place.global_store):
            yield stores.reopen(link.place_of(stores.place, store))


def _split_by_project(inboxes: Sequence[Inbox]) -> tuple[list[Inbox], list[str]]:
    """The inboxes that may be merged, each with its project, and a message about each that may not.

    Two projects that were cloned from one starter have the same root commit, and so the same channel.
    """
    accepted, refused = [], []
    for inbox in inboxes:
        own = inbox.link
        here = (other.link.project for other in inboxes if other.link.root_commit == own.root_commit)
        there = (batch.head.project for batch in inbox.batches)
        projects = set(filter(None, (*here, *there))) if own.root_commit else set()
        if len(projects) > 1:
            refused.append(TWO_PROJECTS.format(root=own.stores.place.root, commit=own.root_commit))
        else:
            accepted.append(replace(inbox, link=replace(own, project=next(iter(projects), None))))
    return accepted, refused


def _receive(inbox: Inbox, all: Sequence[Inbox], options: Options, result: Synced) -> None:
    own, db = inbox.link, inbox.link.store.db
    with db.transaction():
        if not state.is_joined(db):
            state.join(db)
            notices.record_earlier(db)
        if options.resume:
            db.put(state.STOPPED, None)
        if own.root_commit:
            db.put(link.ROOT_COMMIT, own.root_commit)
            db.put(link.PROJECT, own.project)
    beside = [notice for other in all if other.link.scope is not own.scope for notice in other.notices]
    receiver = Receiver(inbox, beside, result, options.stop)
    try:
        if receiver.may_go_on(options.decide):
            receiver.merge_all(again=options.full)
    finally:
        clean_all(own.stores)


def _send(own: Link, options: Options, result: Synced) -> None:
    if options.stop and options.stop.is_set():
        raise StoppedError
    if any(erasure.store == own.label for erasure in result.waiting) or state.is_stopped(own.store.db):
        return
    result.sent += sending.send(own, whole=options.full)
    sending.delete_covered(own)
    sending.leave_old_channel(own)
    known = state.batches(own.store.db)
    result.unreadable += own.channel.foreign
    result.unreadable += [own.channel.describe(file) for file in own.channel.files if file.id not in known]
