"""Machines that sync through a folder, each with a clock that the test sets."""

import shutil
import sys
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from memory import Scope
from memory.core import markdown
from memory.sync import Answer, SyncSettings, keys
from memory.sync.batch import _lines_of
from memory.sync.folder import Folder
from memory.sync.run import Options
from memory.system import clock
from tests.machines import Machine

KEY = "correct horse battery"


class SyncedMachine(Machine):
    def __init__(self, folder, url, **options):
        super().__init__(folder, **options)
        self.url, self.key, self.repo = url, KEY, "shop"

    def sync(self, answer=Answer.WAIT, **options):
        settings = SyncSettings(str(self.url), self.key, lambda _: self.repo)
        with patch("socket.gethostname", lambda: self.folder.name):
            return self.memory.sync(settings, Options(decide=lambda _: answer, **options))

    def core(self, scope=Scope.REPO):
        return markdown.items(self.memory.read_core(scope))

    def edit_core(self, old, new):
        self.memory.core().replace_item(old, new)

    def texts(self, kind="message", **wanted):
        rows = (row for row in self.rows() if row.get("kind") == kind and not row.get("valid_to"))
        return [row["text"] for row in rows if row["text"] and wanted.items() <= row.items()]

    def said(self):
        return self.texts(role="user")

    def facts(self):
        return sorted(self.texts("fact"))

    def state(self):
        """What every machine has to agree on."""
        fields = ("id", "text", "origin", "valid_to", "replaced_by")
        rows = [row for row in self.rows() if row["type"] == "pending" or (row["type"] == "entry" and row["text"])]
        entries = {tuple(row.get(name) for name in fields) for row in rows}
        return entries | {(scope, self.memory.read_core(scope)) for scope in Scope}


class Fleet(ExitStack):
    """Time moves on by a second whenever it is read, and `skew` is added to it."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self.skew = folder, timedelta()
        self.place = self.new_folder("place")
        fleet, ticks = self, iter(range(sys.maxsize))

        class Ticking(datetime):
            @staticmethod
            def now(_):
                return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(ticks)) + fleet.skew

        self.enter_context(patch.object(clock, "datetime", Ticking))
        self.enter_context(patch.object(keys, "SCRYPT_COST", 16))

    def new_folder(self, name):
        (self._folder / name).mkdir()
        return self._folder / name

    def add(self, name, url=None, **options):
        return self.enter_context(closing(SyncedMachine(self._folder / name, url or self.place, **options)))


def sync(*machines):
    return [machine.sync() for machine in machines][-1]


def deliver(source, destination):
    """As a copying program does that never deletes."""
    shutil.copytree(source, destination, dirs_exist_ok=True)


def batches_in(folder):
    return {path for path in Path(folder).glob("mem-sync/*/*") if path.parent.name != keys.CHANNEL}


def plain_text_in(folder):
    """All that someone who has the key can read there."""
    texts = []
    for key in keys.keys_of(Folder(folder), KEY).own:
        for name in ("global", "repository shop"):
            for path in (folder / "mem-sync" / key.name(name)).glob("*"):
                texts += _lines_of(key.decrypt(path.read_bytes(), f"{name} {path.name[:33]}"))
    return "".join(texts)
