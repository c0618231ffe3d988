"""Finding this machine's Unix sockets on Linux. Neither a read-only mount nor a network namespace keeps one shut."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

NAMED_BY = ("SSH_AUTH_SOCK", "DOCKER_HOST", "CONTAINER_HOST")


def host_sockets() -> set[Path]:
    listed = {Path(os.path.realpath(path)) for path in _listed()}
    # ssh binds a socket under one name and then moves it, so all that are beside a listed one count.
    nearby = [path for folder in {path.parent for path in listed} for path in _special_files(folder)]
    return {path for path in (*listed, *nearby, *_mounted()) if _is_socket(path)}


def _listed() -> Iterator[str]:
    for line in _lines("/proc/net/unix"):
        yield from (path for path in line.split(maxsplit=7)[7:] if path.startswith("/"))
    named = (os.environ.get(name, "").removeprefix("unix://") for name in NAMED_BY)
    yield from (path for path in named if path.startswith("/"))


def _mounted() -> Iterator[Path]:
    """A container is given its host's socket as a mount of one file. Whole file systems may hang when asked."""
    for line in _lines("/proc/self/mountinfo"):
        source, target = line.split(" ")[3:5]
        if source != "/":
            yield Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), target))


def _special_files(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [Path(it.path) for it in entries if not (it.is_symlink() or it.is_file() or it.is_dir())]
    return []


def _is_socket(path: Path) -> bool:
    with suppress(OSError):
        return path.is_socket()
    return False


def _lines(path: str) -> list[str]:
    with suppress(OSError):
        return os.fsdecode(Path(path).read_bytes()).split("\n")[:-1]
    return []
