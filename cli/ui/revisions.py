"""What each revision of core changed."""

from collections.abc import Sequence
from difflib import ndiff
from itertools import pairwise

from memory.types import Revision

STYLES = {"+": "green", "-": "red"}


def changed_lines(history: Sequence[Revision]) -> dict[int, list[tuple[str, str]]]:
    """By revision number: the sign and text of each line that it removed or added. `history` is newest first."""
    texts = pairwise([*(revision.text.splitlines() for revision in history), []])
    return {
        revision.number: [(line[0], line[2:]) for line in ndiff(old, new) if line[0] in STYLES and line[2:].strip()]
        for revision, (new, old) in zip(history, texts, strict=True)
    }
