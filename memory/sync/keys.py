"""From the user's passphrase to the keys: scrypt, with a salt that the remote keeps, and then AES-256-GCM."""

import hmac
import os
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from memory.sync import SyncError, WrongKeyError
from memory.sync.remote import Remote
from memory.system import os_keyring

CHANNEL = "keys"
VERSION = 1
"""Of the encryption. A key file has it, with a salt and a value that tells a wrong passphrase from a damaged batch."""
KEY_FILE = re.compile(rb"mem-sync (\d+) (.*)\n")
SALT_AND_CHECK = re.compile(rb"([0-9a-f]{32}) ([0-9a-f]{32})")
SCRYPT_COST = 2**16
NONCE_BYTES = 12
KEYRING_NAME = "sync"


@dataclass(frozen=True)
class Key:
    for_data: bytes = field(repr=False)
    for_names: bytes = field(repr=False)
    passphrase: str = field(repr=False)
    salt: str

    def with_salt(self, salt: str) -> "Key":
        """The key that the same passphrase gives in another remote."""
        return _derived(self.passphrase, salt.encode())

    def name(self, text: str) -> str:
        """A keyed hash that stands for `text` in the remote, without giving the text away."""
        return hmac.digest(self.for_names, text.encode(errors="replace"), "sha256")[:16].hex()

    def encrypt(self, data: bytes, purpose: str) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + AESGCM(self.for_data).encrypt(nonce, data, purpose.encode())

    def decrypt(self, data: bytes, purpose: str) -> bytes | None:
        """None unless it is exactly what this key encrypted for this purpose."""
        with suppress(InvalidTag, ValueError):
            return AESGCM(self.for_data).decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], purpose.encode())
        return None


@dataclass(frozen=True)
class Keys:
    """A remote has several keys if two machines each began before a folder had been copied."""

    own: list[Key]
    """Those that the passphrase gives. The first is written with."""
    is_new: bool = False
    """The remote was empty."""
    foreign: tuple[str, ...] = ()
    """The key files of another passphrase."""


def keys_of(remote: Remote, passphrase: str) -> Keys:
    files = [KEY_FILE.fullmatch(remote.read(CHANNEL, name) or b"") for name in sorted(remote.sizes(CHANNEL))]
    if any(int(file[1]) > VERSION for file in files if file):
        raise SyncError(
            "A newer mem has set up the sync folder or database, so nothing was synced. Upgrade mem on this machine."
        )
    salts = [match.groups() for file in files if file and (match := SALT_AND_CHECK.fullmatch(file[2]))]
    keys = [key for salt, check in salts if (key := _derived(passphrase, salt)).name("check").encode() == check]
    if keys:
        others = {salt.decode() for salt, _ in salts} - {key.salt for key in keys}
        return Keys(list(dict.fromkeys(keys)), foreign=tuple(remote.describe(CHANNEL, salt) for salt in sorted(others)))
    if salts:
        raise WrongKeyError("The sync key is wrong, so nothing was synced. Set MEM_SYNC_KEY as on your other machines.")
    if files or set(remote.channels()) - {CHANNEL}:
        raise SyncError(
            f"The key file is missing, half copied or damaged, so nothing was synced: {remote.describe(CHANNEL, '*')}. "
            "Wait until it has been copied. If it is lost, empty the sync folder or database. "
            "Each machine then sends all that it has."
        )
    salt = os.urandom(16).hex()
    key = _derived(passphrase, salt.encode())
    remote.add(CHANNEL, salt, f"mem-sync {VERSION} {salt} {key.name('check')}\n".encode())
    return Keys([key], is_new=True)


def from_keyring() -> str | None:
    return os_keyring.read(KEYRING_NAME)


def keep_in_keyring(passphrase: str) -> bool:
    return os_keyring.keep(KEYRING_NAME, passphrase)


@cache
def _derived(passphrase: str, salt: bytes) -> Key:
    # Systems differ in how a typed accent is spelled.
    secret = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    material = Scrypt(salt, length=64, n=SCRYPT_COST, r=8, p=1).derive(secret)
    return Key(material[:32], material[32:], passphrase, salt.decode())
