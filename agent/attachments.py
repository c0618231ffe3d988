"""What comes with the user's message, such as the files that it names with `@`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from agent import LARGEST_FILE
from agent.formats import images, notebooks, numbering
from memory.errors import MemError
from memory.text.encoding import decode, is_binary
from memory.types import Image, Warn

# A terminal quotes a dropped file or escapes its spaces, and macOS puts U+202F into the names of screenshots.
MENTION = re.compile(r"""(?<!\S)@(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |[\S\u202f])+))""")
LONGEST_TEXT = 5_000_000


@dataclass(frozen=True)
class Attachment:
    name: str
    text: str
    data: bytes | None = None
    """If it is a file of the repository, whose path is then `name`: its bytes."""
    images: tuple[Image, ...] = ()

    @staticmethod
    def of_image(name: str, data: bytes) -> "Attachment":
        """Raises `ImageError` for one that can't be sent."""
        prepared = images.prepare(data)
        return Attachment(name, f"[{prepared.description}]", images=(prepared.image,))


def mentioned(text: str, root: Path, folder: Path, warn: Warn) -> Iterator[Attachment]:
    """A word after `@` that names no file, such as a decorator or a person, is left as it is."""
    names = (double or single or bare.replace("\\ ", " ") for double, single, bare in MENTION.findall(text))
    paths = (_file_named(name, root, folder) for name in names)
    for path in dict.fromkeys(filter(None, paths)):
        try:
            yield _attached(path, root)
        except (MemError, OSError) as error:
            warn(f"{path.name} was not attached: {getattr(error, 'strerror', error)}.")


def _attached(path: Path, root: Path) -> Attachment:
    if path.stat().st_size > LARGEST_FILE:
        raise MemError(f"it is too large, at over {LARGEST_FILE // 10**6} MB")
    data, is_inside = path.read_bytes(), path.is_relative_to(root)
    name = str(path.relative_to(root) if is_inside else path)
    attachment = Attachment.of_image(name, data) if images.is_image(data) else _of_text(name, data)
    return replace(attachment, data=data) if is_inside else attachment


def _of_text(name: str, data: bytes) -> Attachment:
    if is_binary(data) or len(text := notebooks.readable(name, decode(data))) > LONGEST_TEXT:
        raise MemError("it is binary, or too large")
    return Attachment(name, text and numbering.passage(1, text.removesuffix("\n").split("\n")))


def _file_named(name: str, root: Path, folder: Path) -> Path | None:
    for spelling in (name, name.rstrip(".,;:!?)")):
        for start in (folder, root):
            with suppress(OSError, RuntimeError, ValueError):
                path = start / Path(spelling).expanduser()
                if path.is_file() and not _links_out(path, root):
                    return path.resolve()
    return None


def _links_out(path: Path, root: Path) -> bool:
    """A name in the repository that leads out of it is not the file that the user had in mind."""
    return ".." not in path.parts and path.is_relative_to(root) and not path.resolve().is_relative_to(root)
