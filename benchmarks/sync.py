"""Whether a sync of one turn takes longer in a large store than in a small one.

python -m benchmarks.sync [--messages 100000] [--turns 9]

The two stores take turns, so that a busy machine slows both alike. There is no embedder, and the key is derived once.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from memory import Kind, Memory, Origin, Role
from memory.ids import memory_id
from memory.store import entries, sessions
from memory.sync import Synced, SyncSettings
from memory.system.clock import now
from memory.types import Entry

FEW = 1000
MESSAGES_IN_A_SESSION = 50
MOST_RATIO = 2


@dataclass
class Pair:
    """Two machines that have the same messages."""

    sender: Memory
    receiver: Memory
    settings: SyncSettings
    seconds: dict[str, list[tuple[float, float]]] = field(default_factory=dict)

    def timed(self, step: str, memory: Memory) -> Synced:
        clocks: tuple[Callable[[], float], ...] = (time.perf_counter, time.process_time)
        starts = [clock() for clock in clocks]
        result = memory.sync(self.settings)
        wall, cpu = (clock() - start for clock, start in zip(clocks, starts, strict=True))
        self.seconds.setdefault(step, []).append((wall, cpu))
        return result

    def sync_one_turn(self) -> None:
        with closing(self.sender.journal()) as journal:
            journal.add(Role.USER, "Why does the checkout test fail?", Origin.USER)
            journal.add(Role.ASSISTANT, "It rounds the tax before it adds the lines.", Origin.INFERRED)
        assert self.timed("send a turn", self.sender).sent == 2
        assert self.timed("receive a turn", self.receiver).received >= 2

    def median(self, step: str) -> tuple[float, float]:
        wall, cpu = map(statistics.median, zip(*self.seconds[step], strict=True))
        return wall, cpu


def fill(memory: Memory, count: int) -> None:
    """The sender's copies are not indexed, which a sync never looks at. The receiver indexes its own."""
    db = memory.stores.repo.db
    with db.transaction():
        for number in range(count):
            session = sessions.ensure_imported(db, "plain", str(number // MESSAGES_IN_A_SESSION), now())
            text = f"Order {number} of customer {number % 977} was shipped from depot {number % 13}."
            entries.insert(db, Entry(memory_id(), Kind.MESSAGE, text, Origin.USER, now(), session, Role.USER))


def pair_with(count: int, folder: Path, resources: ExitStack) -> Pair:
    for name in ("shop", "place"):
        (folder / name).mkdir(parents=True)
    sender, receiver = (
        resources.enter_context(Memory.open(folder / "shop", home=folder / name, embedder="none")) for name in "ab"
    )
    pair = Pair(sender, receiver, SyncSettings(str(folder / "place"), "benchmark", lambda _: "shop"))
    fill(sender, count)
    assert pair.timed("first send", sender).sent == count
    assert pair.timed("first receive", receiver).received >= count
    return pair


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--turns", type=int, default=9)
    options = parser.parse_args()
    with TemporaryDirectory() as folder, ExitStack() as resources:
        small = pair_with(FEW, Path(folder, "small"), resources)
        large = pair_with(options.messages, Path(folder, "large"), resources)
        for _ in range(options.turns):
            small.sync_one_turn()
            large.sync_one_turn()
    print(f"{'seconds (CPU)':16}{FEW:>20,}{options.messages:>20,}{'ratio':>20}")
    for step in small.seconds:
        few, many = small.median(step), large.median(step)
        ratios = many[0] / few[0], many[1] / few[1]
        print(f"{step:16}" + "".join(f"{f'{wall:.3f} ({cpu:.3f})':>20}" for wall, cpu in (few, many, ratios)))
    if any(large.median(step)[1] > MOST_RATIO * small.median(step)[1] for step in ("send a turn", "receive a turn")):
        raise SystemExit(f"A turn takes more than {MOST_RATIO} times as long in the large store.")


if __name__ == "__main__":
    main()
