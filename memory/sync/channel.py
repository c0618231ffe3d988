"""One store's batches in the remote."""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from memory.sync.batch import Batch, head_of
from memory.sync.keys import Key
from memory.sync.remote import Remote

NAME = re.compile(r"([0-9a-f]{16})-([0-9a-f]{16})")
"""An id and an epoch. More may follow, as in the copies that Syncthing and Dropbox make, which must be deleted too."""


@dataclass(frozen=True)
class File:
    id: str
    epoch: str
    size: int
    name: str
    key: Key


def epoch_of(notices: Iterable[str]) -> str:
    """The same for two machines that know the same erasures."""
    return hashlib.sha256(" ".join(sorted(notices)).encode()).hexdigest()[:16]


class Channel:
    def __init__(self, remote: Remote, keys: Sequence[Key], name: str) -> None:
        self._remote = remote
        self._name = name
        self.keys = keys
        self.files: list[File] = []
        self.foreign: list[str] = []
        for key in keys:
            for file, size in sorted(remote.sizes(key.name(name)).items()):
                if parts := NAME.match(file):
                    self.files.append(File(parts[1], parts[2], size, file, key))
                else:
                    self.foreign.append(remote.describe(key.name(name), file))

    def read(self, file: File) -> Batch | None:
        """None if it is not a whole batch of this channel's, under the name that it was given."""
        data = self._remote.read(file.key.name(self._name), file.name)
        if data is None:
            self.files.remove(file)
            return None
        packed = file.key.decrypt(data, f"{self._name} {file.id}-{file.epoch}")
        return Batch(file.id, len(data), head_of(packed), packed) if packed else None

    def add(self, packed: bytes, epoch: str) -> File:
        key, id = self.keys[0], os.urandom(8).hex()
        data = key.encrypt(packed, f"{self._name} {id}-{epoch}")
        file = File(id, epoch, len(data), f"{id}-{epoch}", key)
        self._remote.add(key.name(self._name), file.name, data)
        self.files.append(file)
        return file

    def delete(self, ids: Collection[str]) -> None:
        for key in self.keys:
            if names := [file.name for file in self.files if file.id in ids and file.key is key]:
                self._remote.delete(key.name(self._name), names)
        self.files = [file for file in self.files if file.id not in ids]

    @property
    def folders(self) -> list[str]:
        """The names that this channel has in the remote, one for each key."""
        return [key.name(self._name) for key in self.keys]

    def delete_from(self, folder: str, ids: Collection[str]) -> None:
        """Delete these batches from another channel's folder."""
        if names := [name for name in self._remote.sizes(folder) if (parts := NAME.match(name)) and parts[1] in ids]:
            self._remote.delete(folder, names)

    def describe(self, file: File) -> str:
        return self._remote.describe(file.key.name(self._name), file.name)
