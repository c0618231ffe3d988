"""Encrypting and decrypting every store in a home.

The key file is written first, and says which form the stores should have. Each is then copied aside and renamed into
place, and only then is its old form deleted. So a crash leaves every store whole, and the next start goes on.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from memory.core import file
from memory.errors import InputError, MemError, StoreError
from memory.home.encryption_key import KeyInfo
from memory.home.location import store_folders
from memory.store import cipher, core_revisions, files, health, vectors
from memory.store.database import ENCRYPTED_FILE_NAME, FILE_NAME, SALVAGE, Database
from memory.system.disk import locked, sync_folder, write_atomically
from memory.text.encoding import storable

IN_USE = "open.lock"
DRAFT = "converted.db"
RETRY_SECONDS = 0.05


@contextmanager
def unlocked(home: Path, given: str | None) -> Iterator[str | None]:
    """The key that the home's stores need, if any. While this is held, they keep their form."""
    with ExitStack() as stack:
        while (key_info := KeyInfo.read(home)) and _unconverted(home, key_info):
            try:
                with locked(home / IN_USE, wait=False), _explained():
                    _convert_all(home, given)
            except BlockingIOError:  # Waiting for the lock would last until the process that converts has ended.
                time.sleep(RETRY_SECONDS)
        with suppress(OSError):  # On a read-only disk nobody is converting.
            stack.enter_context(locked(home / IN_USE, shared=True))
        key_info = KeyInfo.read(home)
        yield key_info.key(given) if key_info else None


def encrypt(home: Path, given: str | None) -> bool:
    """Return whether the key is in the OS keyring."""
    with alone(home), _explained():
        key_info = KeyInfo.read(home)
        if key_info and not _unconverted(home, key_info):
            raise InputError("Memory is encrypted already. To change the key, run `mem decrypt` and encrypt again.")
        if key_info is None:
            if given and storable(given) != given:
                raise InputError("MEM_KEY is not valid text. Choose another passphrase.")
            key_info, given = KeyInfo.new(given)
            _require_sound(home, given)
        key = key_info.key(given)
        if key_info.decrypting:  # Unless it is finished first, what it had half done would stay in the clear.
            for folder in store_folders(home):
                _decrypt(folder, key)
        replace(key_info, decrypting=False).write(home)
        _convert_all(home, given)
        return key_info.in_keyring


def decrypt(home: Path, given: str | None) -> None:
    with alone(home), _explained():
        key_info = KeyInfo.read(home)
        if key_info is None:
            raise InputError("Memory is not encrypted, so there is nothing to decrypt.")
        key = key_info.key(given)
        if not _unconverted(home, key_info):
            _require_sound(home, key)
        replace(key_info, decrypting=True).write(home)
        _convert_all(home, given)


def damaged_copies(home: Path) -> list[Path]:
    """What repairs have kept. A damaged file can't be encrypted, so `encrypt` deletes these."""
    return [copy for folder in store_folders(home) for copy in files.damaged_copies(folder)]


@contextmanager
def alone(home: Path) -> Iterator[None]:
    """No other mem has a store open while this is held."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(home / IN_USE, wait=False))
        except BlockingIOError:
            raise MemError("Another mem is open. Close it, in every repository, and try again.") from None
        except OSError as error:
            raise StoreError(f"{home} can't be written: {error.strerror}. Make it writable, and try again.") from error
        yield


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"Encryption can't be changed: {error}. Nothing is lost. "
            "Free some space or fix the permissions, and try again."
        ) from error


def _unconverted(home: Path, key_info: KeyInfo) -> bool:
    return key_info.decrypting or any((folder / FILE_NAME).exists() for folder in store_folders(home))


def _convert_all(home: Path, given: str | None) -> None:
    if (key_info := KeyInfo.read(home)) is None:
        return
    key = key_info.key(given)
    convert = _decrypt if key_info.decrypting else _encrypt
    for folder in store_folders(home):
        convert(folder, key)
    if key_info.decrypting:
        key_info.remove(home)


def _encrypt(folder: Path, key: str) -> None:
    plain, sealed = folder / FILE_NAME, folder / ENCRYPTED_FILE_NAME
    if not plain.exists():
        return
    if not sealed.exists():
        with closing(Database(folder)) as db, db.transaction():
            file.Core(db, file.DEFAULT_LIMIT, lambda _: None).text_to_edit()
            for segment in vectors.segments(db):
                vectors.drop(db, segment)
        cipher.copy(plain, None, folder / DRAFT, key)
        with (folder / DRAFT).open("rb") as draft:
            files.keep_salt(sealed, draft.read(files.SALT_BYTES))
        (folder / DRAFT).replace(sealed)
        sync_folder(folder)
    (folder / file.FILE_NAME).unlink(missing_ok=True)
    file.discard_copies(folder)
    for copy in files.damaged_copies(folder):
        copy.unlink()
    with suppress(FileNotFoundError):
        shutil.rmtree(folder / "chroma")
    files.delete(plain)


def _decrypt(folder: Path, key: str) -> None:
    plain, sealed = folder / FILE_NAME, folder / ENCRYPTED_FILE_NAME
    if not sealed.exists():
        files.delete(folder / DRAFT)
        return
    # An interrupted encryption may have deleted the core file, and not yet the plain database.
    if not (folder / file.FILE_NAME).exists():
        with closing(Database(folder, key)) as db:
            if head := core_revisions.head(db):
                write_atomically(folder / file.FILE_NAME, head.revision.text.encode(), 0o600)
    if not plain.exists():
        cipher.copy(sealed, key, folder / DRAFT, None)
        (folder / DRAFT).replace(plain)
        sync_folder(folder)
    files.delete(sealed)


def _require_sound(home: Path, key: str | None) -> None:
    """A store that can't be copied stops the change while all is as it was."""
    for folder in store_folders(home):
        with closing(Database(folder, key if (folder / ENCRYPTED_FILE_NAME).exists() else None)) as db:
            if health.damage(db) or db.is_damaged:
                raise StoreError(f"{db.path} is damaged, so nothing was changed. {SALVAGE}")
