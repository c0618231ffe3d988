"""Ending a turn in which the model repeats itself."""

import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from agent.events import Event
from agent.hooks.base import LoopHooks, Step
from agent.llm.types import Call
from agent.tool import Output, Tool
from memory import MemError

IDENTICAL_FAILURES = 5
REPEATS_BEFORE_A_HINT = 4
MOST_REPEATS = 10
"""Steps in a row in which each call, and its result, had been seen before."""
WAITING_SECONDS = 5
"""A call that takes this long is a wait for something to change, and may well be repeated."""
NUMBER = re.compile(r"\b(?:0x[0-9a-fA-F]+|\d[\d.]*)")
"""Timings, addresses and process ids differ from run to run, so two failures are compared without their numbers."""
HINT = "[You have had this result before, and your last steps found nothing new. Do something else, or answer.]"


class StuckError(MemError):
    """The model works, but is not coming to an end."""


class RepeatGuard(LoopHooks):
    """Ends a turn that goes round in circles."""

    def __init__(self) -> None:
        self._failures = defaultdict[str, Counter[int]](Counter)
        """For each call, how often it has failed in each way."""
        self._seen: set[int] = set()
        self._repeats = 0
        self._is_progress = False
        self._started = time.monotonic()

    def before_call(self, tool: Tool, call: Call) -> None:
        self._started = time.monotonic()

    def after_call(self, call: Call, output: Output) -> Output:
        pair = hash((_key_of(call), output.text))
        has_waited = not output.failed and time.monotonic() - self._started >= WAITING_SECONDS
        self._is_progress |= has_waited or pair not in self._seen
        self._seen.add(pair)
        if self._is_progress or self._repeats + 1 < REPEATS_BEFORE_A_HINT:
            return output
        return replace(output, text=f"{output.text}\n{HINT}")

    def after_step(self, step: Step) -> Iterator[Event]:
        self._repeats, self._is_progress = 0 if self._is_progress else self._repeats + 1, False
        if self._repeats >= MOST_REPEATS:
            raise StuckError(
                f"The model repeated its earlier calls for {MOST_REPEATS} steps and found nothing new, so the turn "
                "was ended. Tell it what to do instead, or use another model."
            )
        for call, output in step:
            # Tests that fail again after each edit are progress, not a circle.
            if output.changed and not output.failed:
                self._failures.clear()
            if not output.failed:
                self._failures.pop(_key_of(call), None)
            elif self._count_failure(call, output) >= IDENTICAL_FAILURES:
                raise StuckError(
                    f"The model made the same failing {call.name} call {IDENTICAL_FAILURES} times, so the turn was "
                    "ended. Tell it what to do instead, or use another model."
                )
        yield from ()

    def _count_failure(self, call: Call, output: Output) -> int:
        """Count this failure, and return how often the call has now failed in the same way."""
        counts, way = self._failures[_key_of(call)], hash(NUMBER.sub("0", output.text.removesuffix(f"\n{HINT}")))
        counts[way] += 1
        return counts[way]


def _key_of(call: Call) -> str:
    return json.dumps([call.name, call.arguments], sort_keys=True)
