"""From an editor's prompt to the words that the user typed, and the attachments, which are not their words."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from acp import schema

from agent.attachments import Attachment, mentioned
from memory import InputError, MemError
from memory.text.encoding import decode, is_binary, storable
from memory.text.shorten import one_line
from memory.types import Warn

Block = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)
ONLY_ATTACHMENTS = "(See what is attached.)"
LONGEST_NAME = 300
PLAIN_NAME = re.compile(r"[\w./-]{1,120}")


@dataclass(frozen=True)
class Prompt:
    typed: str
    attachments: tuple[Attachment, ...]


def read(blocks: Sequence[Block], root: Path, warn: Warn) -> Prompt:
    """An editor cuts a sentence where a file is mentioned, so the file's name is put back there."""
    pieces, names, attachments = list[str](), list[str](), list[Attachment]()
    for block in blocks:
        if isinstance(block, schema.TextContentBlock) and not _is_for_the_model_only(block):
            if block.text.strip():
                pieces, names = [*pieces, *names, block.text], []
            continue
        try:
            attachments.append(attachment := _attachment(block, root, warn))
            names.append(attachment.name if PLAIN_NAME.fullmatch(attachment.name) else "(attached)")
        except (MemError, ValueError) as error:
            warn(f"An attachment was left out: {str(error).removesuffix('.')}.")
    if not (pieces or attachments):
        raise InputError("The message is empty. Write something, or attach a file.")
    return Prompt(storable(_joined(pieces)) or ONLY_ATTACHMENTS, tuple(attachments))


def _is_for_the_model_only(block: schema.TextContentBlock) -> bool:
    return bool(block.annotations and block.annotations.audience and "user" not in block.annotations.audience)


def _joined(pieces: Sequence[str]) -> str:
    text = ""
    for piece in pieces:
        is_apart = text[-1:].isspace() or piece[0].isspace() or piece[0] in ".,;:!?)"
        text += piece if is_apart else f" {piece}"
    return text.strip()


def _attachment(block: Block, root: Path, warn: Warn) -> Attachment:
    match block:
        case schema.TextContentBlock(text=text):
            return Attachment("What the editor adds", storable(text))
        case schema.ImageContentBlock(data=data, uri=uri):
            return Attachment.of_image(_name(uri or "An image", root), base64.b64decode(data))
        case schema.ResourceContentBlock(uri=uri):
            return _file(uri, root, warn) or Attachment(_name(uri, root), f"The user links to {storable(uri)}")
        case schema.EmbeddedResourceContentBlock(resource=resource):
            return _embedded(resource, root)
    raise InputError("mem does not take audio")


def _embedded(resource: schema.TextResourceContents | schema.BlobResourceContents, root: Path) -> Attachment:
    name = _name(resource.uri, root)
    if isinstance(resource, schema.BlobResourceContents):
        data = base64.b64decode(resource.blob)
        return Attachment.of_image(name, data) if is_binary(data) else Attachment(name, decode(data))
    # A selection or an unsaved buffer is not the file, and must not pass for having read it.
    saved = _file(resource.uri, root, lambda _: None)
    is_saved = saved and saved.data is not None and decode(saved.data) == resource.text.replace("\r\n", "\n")
    return saved if saved and is_saved else Attachment(name, storable(resource.text))


def _file(uri: str, root: Path, warn: Warn) -> Attachment | None:
    """The file that a link leads to, as if the user had named it with `@`."""
    path = _path(uri)
    return next(mentioned(f'@"{path}"', root, root, warn), None) if path and not {*'"\n'} & {*str(path)} else None


def _path(uri: str) -> Path | None:
    parts = urlsplit(uri)
    return Path(unquote(parts.path)) if parts.scheme == "file" and parts.netloc in ("", "localhost") else None


def _name(uri: str, root: Path) -> str:
    if path := _path(uri):
        lines = urlsplit(uri).fragment
        uri = str(path.relative_to(root) if path.is_relative_to(root) else path) + (f"#{lines}" if lines else "")
    return one_line(storable(uri), LONGEST_NAME)
