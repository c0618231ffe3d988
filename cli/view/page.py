"""One HTML file that holds its data, its style and its script, and may load nothing else."""

import hashlib
import json
import shlex
from base64 import b64encode
from dataclasses import fields
from datetime import datetime
from importlib.resources import files
from string import Template
from typing import Any

from cli.view.markup import tree_of
from memory import Kind, Status
from memory.core.rules import Rule, for_a_model
from memory.export.overview import Item, Overview
from memory.system.clock import stamp
from memory.text.encoding import storable
from memory.types import Role, Source

SCRIPTS = ("dom.js", "memory.js", "text.js", "cards.js", "sessions.js", "graph.js", "pages.js", "visits.js", "app.js")
"""In the order in which they depend on each other."""
VERBATIM = (Role.CALL, Role.RESULT, Role.ATTACHMENT)


def render(overview: Overview) -> bytes:
    style, script = _read("page.css"), "\n".join(map(_read, SCRIPTS))
    data = json.dumps(overview, ensure_ascii=False, separators=(",", ":"), default=_as_json)
    page = Template(_read("page.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # Inside a script element, only `<` can begin anything but text.
        data=storable(data).replace("<", "\\u003c"),
    )
    return page.encode()


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _as_json(value: Any) -> object:
    """A field that has its default is left out."""
    if isinstance(value, datetime):
        return stamp(value)
    own = {field.name: held for field in fields(value) if (held := getattr(value, field.name)) != field.default}
    return own | {name: made for name, made in _for_display(value).items() if made}


def _for_display(value: object) -> dict[str, object]:
    match value:
        case Item(status=Status.STALE):
            return {"markup": tree_of(value.text), "renewal": _renewal(value)}
        case Item() if value.role not in VERBATIM and value.kind not in (Kind.COMMIT, Kind.CORE, Kind.NOTE):
            return {"markup": tree_of(value.text)}
        case Rule():
            return {"markup": tree_of(value.text)}
        case Source():
            return {"markup": tree_of(value.quote)}
        case Overview():
            texts = {scope: for_a_model(history[0].text) for scope, history in value.cores.items() if history}
            return {"core_markup": {scope: tree_of(text) or [text] for scope, text in texts.items()}}
    return {}


def _renewal(fact: Item) -> str:
    """The command that saves a fact again, which anchors it to the code as it is now."""
    return shlex.join(["mem", "remember", "--replaces", fact.id, *["--"] * fact.text.startswith("-"), fact.text])
