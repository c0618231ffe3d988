"""Keeping a notice's hashes under the sync key. Without that, a short phrase could be found by guessing."""

from base64 import b64decode, b64encode
from dataclasses import replace

from pydantic import TypeAdapter

from memory.forget import notices
from memory.forget.clues import Clues
from memory.forget.notices import Notice
from memory.store import sync
from memory.store.database import Database
from memory.sync.keys import Key

PURPOSE = "clues"
_CLUES = TypeAdapter(Clues)


def seal_all(db: Database, key: Key) -> None:
    """A forget needs no key, so it leaves this to the next sync."""
    for notice in notices.of_store(db, besides=sync.sealed_erasures(db)):
        if notice.clues:
            sealed = b64encode(key.encrypt(_CLUES.dump_json(notice.clues), PURPOSE)).decode()
            notices.put(db, replace(notice, clues=None, sealed=f"{key.salt} {sealed}"))


def unsealed(notice: Notice, key: Key) -> Notice:
    """The notice with its clues decrypted, even if the remote has changed. After a new passphrase it has only ids."""
    if not notice.sealed:
        return notice
    salt, sealed = notice.sealed.split()
    clues = key.with_salt(salt).decrypt(b64decode(sealed), PURPOSE)
    return replace(notice, clues=_CLUES.validate_json(clues)) if clues else notice
