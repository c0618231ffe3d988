"""Wrapping the input line between words."""

import re
from bisect import bisect_right
from itertools import accumulate

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout.processors import Processor, Transformation, TransformationInput
from prompt_toolkit.layout.utils import explode_text_fragments
from prompt_toolkit.utils import get_cwidth

WORD = re.compile(r"[^ ]+ ?| ")


class WordWrap(Processor):
    """prompt-toolkit wraps at the last column, so each row is filled up to there with spaces that only show."""

    def __init__(self, margin: int) -> None:
        self._margin = margin

    def apply_transformation(self, line: TransformationInput) -> Transformation:
        characters = explode_text_fragments(line.fragments)
        gaps = gaps_in("".join(character[1] for character in characters), line.width - self._margin)
        if not gaps:
            return Transformation(line.fragments)
        shown: StyleAndTextTuples = []
        for at, character in enumerate(characters):
            shown += [("", " " * gaps[at]), character] if at in gaps else [character]
        places = [at + pushed for at, pushed in enumerate(accumulate(gaps.get(at, 0) for at in range(len(shown) + 2)))]
        return Transformation(shown, places.__getitem__, lambda place: max(bisect_right(places, place) - 1, 0))


def gaps_in(text: str, width: int) -> dict[int, int]:
    """How many spaces to show before which characters. A word that is longer than a row is still broken."""
    gaps, column = {}, 0
    for word in WORD.finditer(text) if width > 1 else ():
        # The last word needs a column after it too, for the cursor.
        needed = get_cwidth(word[0].rstrip(" ")) + 1
        for at, character in enumerate(word[0], word.start()):
            starts_a_word_that_fits = at == word.start() and needed <= width
            if column + (needed if starts_a_word_that_fits else get_cwidth(character)) > width:
                gaps[at], column = width - column, 0
            column += get_cwidth(character)
    return {at: gap for at, gap in gaps.items() if gap}
