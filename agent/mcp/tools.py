"""A server's tool as the model gets it, in a form that every provider takes."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agent.events import Effect
from agent.formats.images import MOST_IMAGES, ImageError, prepare
from agent.llm.types import ToolSpec
from agent.mcp.connection import Connection
from agent.tool import Output, Tool
from memory.text.encoding import map_strings, storable
from memory.text.shorten import head_and_tail

LONGEST_NAME = 64
LONGEST_PREFIX = 40
DIGEST_CHARACTERS = 6
LONGEST_DESCRIPTION = 2_000
NOT_AT_THE_TOP = ("$schema", "anyOf", "oneOf", "allOf", "enum", "not")


def tool_of(connection: Connection, theirs: ToolSpec) -> Tool:
    def call(**arguments: Any) -> Output:
        return _with_images_prepared(connection.call(theirs.name, map_strings(arguments, storable)))

    spec = offered(connection.name, theirs)
    return Tool(spec, Effect.EXTERNAL, call, subject=tuple(spec.parameters["properties"])[:1])


def offered(server: str, spec: ToolSpec) -> ToolSpec:
    """One tool that a provider refuses would fail every request."""
    description = head_and_tail(storable(spec.description).strip(), LONGEST_DESCRIPTION)
    return ToolSpec(_name(server, spec.name), description or f"A tool of {server}.", _schema(spec.parameters))


def _with_images_prepared(output: Output) -> Output:
    if not output.images:
        return output
    notes, images = [], []
    for image in output.images[:MOST_IMAGES]:
        try:
            prepared = prepare(image.data)
        except ImageError as error:
            notes.append(f"[An image is not shown: {error}.]")
        else:
            notes.append(f"[{prepared.description}]")
            images.append(prepared.image)
    if len(output.images) > MOST_IMAGES:
        notes.append(f"[Only the first {MOST_IMAGES} of {len(output.images)} images are shown.]")
    summary = f"{output.summary}, {len(images)} {'image' if len(images) == 1 else 'images'}"
    return replace(output, text="\n".join(filter(None, [output.text, *notes])), summary=summary, images=tuple(images))


def _name(server: str, tool: str) -> str:
    """A name that has to change ends in a digest, so that `a.b` and `a/b` stay apart whatever else is listed."""
    whole = f"{_prefix(server)}__{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    if plain == whole and len(whole) <= LONGEST_NAME:
        return whole
    return f"{plain[: LONGEST_NAME - DIGEST_CHARACTERS - 1]}_{_digest(tool)}"


def _prefix(server: str) -> str:
    """A server's name as the start of a tool's: `Figma MCP` gives `Figma_MCP`. A long or odd name gets a digest."""
    words = re.findall(r"[A-Za-z0-9-]+", server)
    plain = "_".join(words)
    if server.isascii() and plain[:1].isalpha() and len(plain) <= LONGEST_PREFIX:
        return plain
    start = "_".join(["mcp", *words])[: LONGEST_PREFIX - DIGEST_CHARACTERS - 1].rstrip("_")
    return f"{start}_{_digest(server)}"


def _digest(name: str) -> str:
    return hashlib.sha256(ascii(name).encode()).hexdigest()[:DIGEST_CHARACTERS]


def _schema(given: Mapping[str, Any]) -> dict[str, Any]:
    """A plain object, with the properties of all its alternatives. The server checks the arguments anyway."""
    schema = map_strings(dict(given), storable)
    choices = [part for key in NOT_AT_THE_TOP if isinstance(schema.get(key), list) for part in schema[key]]
    properties: dict[str, Any] = {}
    for part in (*choices, schema):
        if isinstance(part, dict) and isinstance(part.get("properties"), dict):
            properties |= part["properties"]
    kept = {key: value for key, value in schema.items() if key not in NOT_AT_THE_TOP and value is not None}
    return kept | {"type": "object", "properties": properties}
