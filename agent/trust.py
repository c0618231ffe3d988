"""A repository's hooks and MCP servers count only once the user has trusted them, and only until they change.

Each one is trusted by a digest of its entry and of the repository's scripts that it names, in one work tree.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path

from agent.hooks.user import config as hook_config
from agent.hooks.user.config import Hook
from agent.mcp import config as mcp_config
from agent.mcp.config import REFERENCE, Server
from agent.workspace.command_rules import INTERPRETER
from memory.home.location import Place
from memory.system.disk import write_atomically
from memory.text.encoding import decode
from memory.types import Warn

FOLDER = "trusted"
SHARED_SCRIPTS = ".claude/hooks"
"""The scripts in here often import each other, so a hook that names one depends on them all."""
OPTIONAL_IN_A_DIGEST = ("cwd", "is_disabled")
"""Stored digests lack these fields, so they count only when set. Otherwise an upgrade would withdraw all trust."""
SCRIPT_SUFFIXES = {".bash", ".cjs", ".fish", ".js", ".lua", ".mjs", ".php", ".pl", ".py", ".rb", ".sh", ".ts", ".zsh"}
ROOT = re.compile(r"\$\{?(CLAUDE_PROJECT_DIR|MEM_ROOT|PWD)(:-[^}]*)?\}?|\$\(git rev-parse --show-toplevel\)")
WORD = re.compile(r"""(?:\\.|"[^"]*"|'[^']*'|[^\s;|&<>()`=])+""")
BARE_WORD = re.compile(r"""[^\s;|&<>()`='"]+""")


@dataclass(frozen=True)
class Offer:
    """A hook or a server of the repository's."""

    entry: Hook | Server
    scripts: tuple[Path, ...]
    digest: str
    is_trusted: bool


@dataclass(frozen=True)
class Offers:
    items: list[Offer]
    faults: list[str]
    unsupported: list[str]


def offers(place: Place) -> Offers:
    hooks, servers = hook_config.of_repository(place.root), mcp_config.offered(place.root)
    entries: list[Hook | Server] = [
        *hooks.hooks,
        *(server for server in servers if not (server.fault or server.is_disabled)),
    ]
    trusted = _trusted(place)
    items = []
    for entry in entries:
        scripts = _scripts_of(entry, place.root)
        digest = _digest(entry, scripts)
        items.append(Offer(entry, scripts, digest, digest in trusted))
    faults = [f"Skipped the MCP server {server.name}. {server.fault}" for server in servers if server.fault]
    return Offers(items, hooks.faults + faults, hooks.unsupported)


def grant(place: Place, shown: Offers) -> None:
    """Trust what the user was shown, even if the files have changed meanwhile."""
    _file_of(place).parent.mkdir(mode=0o700, exist_ok=True)
    write_atomically(_file_of(place), "".join(f"{offer.digest}\n" for offer in shown.items).encode(), 0o600)


def revoke(place: Place) -> bool:
    """Withdraw all trust in this work tree, and return whether there was any."""
    had_any = bool(_trusted(place))
    _file_of(place).unlink(missing_ok=True)
    return had_any


class Trusted:
    """The hooks and servers that count, the user's own included."""

    def __init__(self, place: Place, warn: Warn) -> None:
        self._place = place
        self._warn = warn
        self._is_told: dict[str, bool] = {}

    def hooks(self) -> list[Hook]:
        """Read anew at each call, since a command may just have changed a script that a hook runs."""
        own, offered = hook_config.of_user(self._place), [it for it in self._entries() if isinstance(it, Hook)]
        self._note(*own.faults, *own.unsupported)
        self.tell()
        return [] if own.is_off else [*own.hooks, *offered]

    def servers(self) -> list[Server]:
        """By name. The user's own server hides the repository's. This warns of nothing yet: a prompt may be open."""
        offered = [it for it in self._entries() if isinstance(it, Server)]
        found = {server.name: server for server in (*offered, *mcp_config.configured(self._place))}
        for server in found.values():
            if server.is_offered and (unset := server.unset(self._place.root)):
                self._note(f"The MCP server {server.name} names variables that are not set: {', '.join(unset)}.")
        return [found[name] for name in sorted(found) if not found[name].is_disabled]

    def tell(self) -> None:
        """Warn of what has been skipped, once."""
        for text in [text for text, is_told in self._is_told.items() if not is_told]:
            self._is_told[text] = True
            self._warn(text)

    def _entries(self) -> list[Hook | Server]:
        found = offers(self._place)
        self._note(*found.faults)
        if skipped := {type(offer.entry) for offer in found.items if not offer.is_trusted}:
            what = " and ".join(name for kind, name in ((Hook, "hooks"), (Server, "MCP servers")) if kind in skipped)
            why = "new or changed" if _trusted(self._place) else "untrusted"
            self._note(f"Skipped this repository's {why} {what}. Review them with `mem trust`.")
        return [offer.entry for offer in found.items if offer.is_trusted]

    def _note(self, *news: str) -> None:
        for text in news:
            self._is_told.setdefault(text, False)


def _file_of(place: Place) -> Path:
    return place.store / FOLDER / hashlib.sha256(os.fsencode(place.root)).hexdigest()[:32]


def _trusted(place: Place) -> set[str]:
    with suppress(OSError):
        return set(decode(_file_of(place).read_bytes()).split())
    return set()


def _digest(entry: Hook | Server, scripts: tuple[Path, ...]) -> str:
    contents = {str(path): _digest_of_file(path) for path in scripts}
    fields = {name: value for name, value in asdict(entry).items() if value or name not in OPTIONAL_IN_A_DIGEST}
    return hashlib.sha256(json.dumps([fields, contents], sort_keys=True).encode()).hexdigest()


def _digest_of_file(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return "unreadable"


def _scripts_of(entry: Hook | Server, root: Path) -> tuple[Path, ...]:
    """The programs in the work tree that a command line names. A log or a note that it names may change freely."""
    line = str(entry) if isinstance(entry, Hook) else " ".join(f'"{word}"' for word in entry.command)
    if isinstance(entry, Server) and entry.cwd:
        line = f'cd "{entry.cwd}" && {line}'
    line = REFERENCE.sub(lambda it: it["default"] or it[0], ROOT.sub(".", line))
    scripts = set()
    for before, word, folder in _words_in(line):
        path = Path(os.path.normpath(root / folder / word))
        is_run = bool(INTERPRETER.fullmatch(Path(before).name)) or before in (".", "source", "-f")
        with suppress(OSError, ValueError):
            is_script = is_run or path.suffix in SCRIPT_SUFFIXES or os.access(path, os.X_OK)
            if is_script and path.is_relative_to(root) and path.is_file():
                scripts.add(path)
    if any(path.is_relative_to(root / SHARED_SCRIPTS) for path in scripts):
        scripts |= {it for it in (root / SHARED_SCRIPTS).rglob("*") if it.suffix in SCRIPT_SUFFIXES and it.is_file()}
    return tuple(sorted(scripts))


def _words_in(line: str) -> Iterator[tuple[str, str, str]]:
    """Each word with the one before it, and each folder that it may be relative to.

    A quoted string may be one path or a command line of its own, so both readings are tried.
    """
    for pattern in (WORD, BARE_WORD):
        words = [re.sub(r"""['"\\]""", "", word) for word in pattern.findall(line)]
        folders = [""]
        for before, word in pairwise(["", *words]):
            yield from ((before, word, folder) for folder in folders)
            if before == "-m":
                module = word.replace(".", "/")
                yield from ((before, name, it) for name in (f"{module}.py", f"{module}/__main__.py") for it in folders)
            elif before in ("cd", "--directory"):
                folders.append(word)
