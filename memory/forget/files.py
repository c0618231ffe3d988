"""Reading and erasing the commands that are always allowed, which a store keeps in a file beside its database."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from memory.system.disk import write_atomically
from memory.text.encoding import decode

RULES_FILE = "allowed-commands.txt"


def rules_in(folder: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return [line for line in decode((folder / RULES_FILE).read_bytes()).split("\n") if line.strip()]
    return []


def remove_rules(folder: Path, rules: Collection[str]) -> None:
    left = "".join(f"{rule}\n" for rule in rules_in(folder) if rule not in rules)
    write_atomically(folder / RULES_FILE, left.encode(), 0o600)
