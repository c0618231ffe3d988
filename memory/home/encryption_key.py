"""The key of an encrypted home: where it comes from, and how a wrong one is told from a damaged store."""

import hashlib
import hmac
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from memory.errors import InputError, MemError, StoreError
from memory.system import os_keyring
from memory.system.disk import write_atomically

FILE_NAME = "encryption.json"


@dataclass(frozen=True)
class KeyInfo:
    """While this file is in the home, every store is to be encrypted, unless it says that they are being decrypted."""

    salt: str
    """Also the name under which the keyring has the key."""
    check: str
    in_keyring: bool
    decrypting: bool = False

    @staticmethod
    def read(home: Path) -> "KeyInfo | None":
        try:
            return KeyInfo(**json.loads((home / FILE_NAME).read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError) as error:
            raise StoreError(
                f"{home / FILE_NAME} is damaged. Delete it, and run `mem encrypt` with MEM_KEY set to the same key."
            ) from error

    @staticmethod
    def new(key: str | None) -> "tuple[KeyInfo, str]":
        """With no key given, one is made and put in the OS keyring."""
        salt = os.urandom(16).hex()
        chosen = key or _new_key_in_keyring(salt)
        return KeyInfo(salt, _check_of(chosen, salt), in_keyring=not key), chosen

    def write(self, home: Path) -> None:
        write_atomically(home / FILE_NAME, json.dumps(asdict(self)).encode(), 0o600)

    def remove(self, home: Path) -> None:
        (home / FILE_NAME).unlink()
        if self.in_keyring:
            os_keyring.delete(self.salt)

    def key(self, given: str | None) -> str:
        key = given or (os_keyring.read(self.salt) if self.in_keyring else None)
        if not key:
            advice = "Unlock the OS keyring, or set MEM_KEY." if self.in_keyring else "Set MEM_KEY to its passphrase."
            raise MemError(f"Memory is encrypted, and there is no key. {advice}")
        if not hmac.compare_digest(_check_of(key, self.salt), self.check):
            raise MemError("Memory is encrypted, and the key is wrong. Set MEM_KEY to the one it was encrypted with.")
        return key


def _check_of(key: str, salt: str) -> str:
    """Guessing against this must be no cheaper than guessing against SQLCipher, so it is derived the same way."""
    return hashlib.pbkdf2_hmac("sha512", key.encode(errors="surrogateescape"), salt.encode(), 256_000).hex()


def _new_key_in_keyring(name: str) -> str:
    key = os.urandom(32).hex()
    if not os_keyring.keep(name, key):
        raise InputError("There is no OS keyring to keep a key in. Set MEM_KEY to a passphrase, and run this again.")
    return key
