"""An editor shows Markdown. Whatever a file, a command or a store said is only ever text in it."""

import re
from collections.abc import Iterable

from cli.ui import hits
from cli.ui.console import safe, styled
from memory import Hit
from memory.text.shorten import one_line

MARKUP = re.compile(r"[\\`*\[\]<>#|~&]|(?<![^\W_])_|_(?![^\W_])")
LONGEST_HIT = 400


def escaped(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", safe(text)).replace("\n", "  \n")


def fenced(text: str) -> str:
    fence = "`" * (max(map(len, ("``", *re.findall("`+", text)))) + 1)
    return f"{fence}\n{safe(text).rstrip()}\n{fence}"


def listed(items: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(item)}".replace("\n", "\n  ") for item in items)


def listed_hits(found: Iterable[Hit]) -> str:
    """Each with its date, its id and where it came from."""
    return listed(f"{one_line(hit.text, LONGEST_HIT)}\n{_heading(hit)}" for hit in found)


def section(title: str, body: str) -> str:
    return f"**{title}**\n\n{body}\n\n" if body else ""


def _heading(hit: Hit) -> str:
    return styled(*hits.heading(hit)).plain.replace("  ", " · ")
