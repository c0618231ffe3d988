"""Finding this repository's history in other tools' folders, from the heads of their files."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memory.errors import InputError
from memory.importers.checkout import Repository
from memory.importers.detect import detect
from memory.importers.formats import aider, codex, copilot, cursor, opencode
from memory.importers.formats.blocks import mapping, string
from memory.system.git import bare_url
from memory.text.reader import READ_ERRORS, Row, Source

HEAD_ROWS = 100
CLAUDE_SLUG_LENGTH = 200


@dataclass(frozen=True)
class Found:
    """A file of this repository's history that another tool keeps."""

    tool: str
    path: Path


def discover(root: Path, environ: Mapping[str, str]) -> list[Found]:
    """Files that `import_paths` takes. Only folders that `environ` leads to are searched."""

    def folder(variable: str, default: str) -> Path | None:
        if environ.get(variable):
            return Path(environ[variable])
        return Path(environ["HOME"], default) if environ.get("HOME") else None

    repository = Repository(root)
    searches: dict[str, tuple[Callable[[Path, Repository], Iterator[Path]], Path | None]] = {
        "Claude Code": (_claude_code, folder("CLAUDE_CONFIG_DIR", ".claude")),
        "Codex": (_codex, folder("CODEX_HOME", ".codex")),
        "Gemini CLI": (_gemini, folder("GEMINI_CLI_HOME", "")),
        "Letta Code": (_letta, folder("LETTA_LOCAL_BACKEND_DIR", ".letta/lc-local-backend")),
        "opencode": (partial(_opencode, environ.get("OPENCODE_DB")), folder("XDG_DATA_HOME", ".local/share")),
        "Cursor": (_cursor, folder("CURSOR_DATA_DIR", ".cursor")),
        "Copilot CLI": (_copilot, folder("COPILOT_HOME", ".copilot")),
        "aider": (_aider, root),
    }
    found = []
    for tool, (search, home) in searches.items():
        with suppress(OSError):
            paths = {path.resolve() for path in (search(home, repository) if home else ()) if _is_importable(path)}
            found += [Found(tool, path) for path in sorted(paths)]
    return found


def _claude_code(home: Path, repository: Repository) -> Iterator[Path]:
    # A slug is shared by `shop/api` and `shop-api`, so it only says where to look.
    slugs = tuple(re.sub(r"[^a-zA-Z0-9]", "-", str(worktree)) for worktree in repository.worktrees)
    for project in home.glob("projects/*"):
        if not project.name.startswith(tuple(slug[:CLAUDE_SLUG_LENGTH] for slug in slugs)):
            continue
        cwds = {path: _first(path, lambda row: row.get("cwd")) for path in project.glob("*.jsonl")}
        ours = [path for path, cwd in cwds.items() if repository.holds(cwd)]
        yield from ours
        if ours or (project.name in slugs and not any(cwds.values())):
            yield from project.glob("memory/**/*.md")
    with suppress(OSError, ValueError):
        chosen = string(mapping(json.loads((home / "settings.json").read_bytes())).get("autoMemoryDirectory"))
        if chosen.startswith("/") or (chosen.startswith("~/") and home.name == ".claude"):
            yield from (home.parent / chosen.removeprefix("~/")).glob("*.md")


def _codex(home: Path, repository: Repository) -> Iterator[Path]:
    for folder in ("sessions", "archived_sessions"):
        for path in home.glob(f"{folder}/**/rollout-*.json*"):
            header = mapping(_first(path, codex.header))
            url = bare_url(string(mapping(header.get("git")).get("repository_url")))
            if repository.holds(header.get("cwd")) or (url and url == repository.url):
                yield path


def _gemini(home: Path, repository: Repository) -> Iterator[Path]:
    hashes = {hashlib.sha256(os.fsencode(worktree)).hexdigest() for worktree in repository.worktrees}
    for project in home.glob(".gemini/tmp/*"):
        ours = project.name in hashes
        with suppress(OSError):
            ours = ours or repository.holds(os.fsdecode((project / ".project_root").read_bytes()).strip())
        for path in project.glob("chats/session-*.json*"):
            # The hash is sought in the text, since an older chat is one object that would have to be read whole.
            with suppress(*READ_ERRORS):
                if ours or hashes.intersection(re.findall(r'"projectHash":\s*"(\w+)"', _start(path))):
                    yield path


def _letta(home: Path, repository: Repository) -> Iterator[Path]:
    for path in home.glob("conversations/*/messages.jsonl"):
        if repository.holds(_first(path, lambda row: row.get("cwd"))):
            yield path


def _opencode(database: str | None, data: Path, repository: Repository) -> Iterator[Path]:
    home = data / "opencode"
    for path in (*home.glob("opencode*.db"), *([home / database] if database else [])):
        if path.is_file() and opencode.has_sessions_of(path, repository):
            yield path
    for path in home.glob("storage/session/*/ses_*.json"):
        if _first(path, lambda session: not session.get("parentID") and opencode.belongs_to(session, repository)):
            yield path


def _cursor(home: Path, repository: Repository) -> Iterator[Path]:
    for project in home.glob("projects/*"):
        # A transcript does not say where it ran, and a slug is shared by `shop/api` and `shop-api`.
        near = (worktree for worktree in repository.worktrees if project.name.startswith(_cursor_slug(worktree)))
        named = _first(project / ".workspace-trusted", lambda row: row.get("workspacePath"))
        folders = [named] if named else [str(it) for worktree in near for it in _slugged(project.name, worktree.parent)]
        if folders and all(map(repository.holds, folders)):
            found = [path for pattern in ("*.*", "*/*.*") for path in (project / cursor.FOLDER).glob(pattern)]
            converted = {path.stem for path in found if path.suffix == ".jsonl"}
            yield from (path for path in found if path.suffix == (".jsonl" if path.stem in converted else ".txt"))


def _cursor_slug(folder: Path) -> str:
    return re.sub(r"[^a-zA-Z0-9]+", "-", str(folder)).strip("-")


def _slugged(slug: str, start: Path) -> Iterator[Path]:
    """The folders under `start` to which Cursor gives this slug."""
    for folder in start.glob("*"):
        if (own := _cursor_slug(folder)) == slug and folder.is_dir():
            yield folder
        elif slug.startswith(f"{own}-") and not folder.is_symlink():
            yield from _slugged(slug, folder)


def _copilot(home: Path, repository: Repository) -> Iterator[Path]:
    for pattern in ("session-state/*/events.jsonl", "session-state/*.jsonl"):
        yield from (path for path in home.glob(pattern) if repository.holds(_first(path, copilot.folder_of)))


def _aider(_: Path, repository: Repository) -> Iterator[Path]:
    # A link in a stranger's repository could lead to any of the user's files.
    return (path for worktree in repository.worktrees if not (path := worktree / aider.FILE_NAME).is_symlink())


def _first(path: Path, pick: Callable[[Row], object]) -> object:
    with suppress(*READ_ERRORS):
        if path.is_file():
            return next(filter(None, map(pick, Source(path).rows(HEAD_ROWS))), None)
    return None


def _start(path: Path) -> str:
    return Source(path).start if path.is_file() else ""


def _is_importable(path: Path) -> bool:
    try:
        detect(path)
    except InputError:
        return False
    return True
