"""Naming the transcripts of other agents that a forget can't reach."""

from collections.abc import Sequence
from pathlib import Path

from cli.ui.console import say, say_exactly


def show_transcripts(paths: Sequence[Path]) -> None:
    """All of them, since there is no asking again once the text is gone."""
    if paths:
        say(("Out of reach", "yellow"), ": other agents keep the text in these transcripts, until you delete them.")
    for path in paths:
        say_exactly(f"  {path}")
