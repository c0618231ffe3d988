"""mem's secrets in the OS keyring. A keyring that is missing or locked acts as an empty one that keeps nothing."""

from contextlib import suppress

SERVICE = "mem"


def read(name: str) -> str | None:
    import keyring.errors

    with suppress(keyring.errors.KeyringError):
        return keyring.get_password(SERVICE, name)
    return None


def keep(name: str, secret: str) -> bool:
    """Store a secret, and return whether the keyring now has it."""
    import keyring.errors

    with suppress(keyring.errors.KeyringError):
        keyring.set_password(SERVICE, name, secret)
    # Some backends take a password without complaint and keep nothing.
    return read(name) == secret


def delete(name: str) -> None:
    import keyring.errors

    with suppress(keyring.errors.KeyringError):
        keyring.delete_password(SERVICE, name)
