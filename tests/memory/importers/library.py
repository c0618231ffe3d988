"""Importing files into a store, and reading back what it holds."""

import json
from pathlib import Path

from memory import index
from memory.importers.files import formats_in, import_files
from memory.store import entries

SAMPLES = Path(__file__).parent / "samples"


def jsonl(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


class Library:
    def __init__(self, db, root, folder):
        self.db, self.root, self.folder = db, root, folder
        self.warnings = []

    def load(self, *paths):
        return import_files(self.db, self.root, formats_in(paths), self.warnings.append)

    def add(self, content, name="history.jsonl"):
        return self.load(write(self.folder / name, content))

    @property
    def entries(self):
        found = entries.by_seq(self.db, self.db.column("SELECT seq FROM entries WHERE searchable"))
        return [found[seq] for seq in sorted(found)]

    @property
    def texts(self):
        return [entry.text for entry in self.entries]

    @property
    def dialogue(self):
        return [(entry.role, entry.text) for entry in self.entries]

    @property
    def sessions(self):
        return self.db.column("SELECT ref FROM sessions ORDER BY rowid")

    def forget_all(self):
        index.remove(self.db, self.db.column("SELECT seq FROM entries"))
        self.db.run("INSERT INTO tombstones SELECT import_key FROM entries")
        self.db.run("DELETE FROM entries")
        self.db.run("DELETE FROM sessions")
