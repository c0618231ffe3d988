"""What the user is asking for just now, as recall through the code is told it."""

from collections.abc import Sequence

SHORT_REQUEST = 80
"""A message shorter than this, such as "go on", is read together with the one before it."""


def task_in(asked: Sequence[str]) -> str:
    """`asked` has the user's messages, oldest first."""
    return "\n".join(asked[-1:] if asked and len(asked[-1]) >= SHORT_REQUEST else asked[:-3:-1])
