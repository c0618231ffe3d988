"""Three machines write, forget and sync in any order, through folders that are copied late, in part, and twice."""

import os
import shutil
from random import Random
from unittest.mock import patch

import pytest

from memory import Scope, Target
from tests.syncing import batches_in, deliver, plain_text_in

SEEDS = range(1, 1 + int(os.environ.get("MEM_TEST_SEEDS", "1")))
STEPS = 40


class Run:
    """Each sentence has a marker of its own, so it is known which have to be left at the end."""

    def __init__(self, fleet, seed):
        self.random = Random(seed)
        shares = seed % 3 == 0
        self.machines = [fleet.add(name, None if shares else fleet.new_folder(f"{name}-copy")) for name in "abc"]
        self.markers, self.forgotten, self.removed = [], set(), set()
        for machine in self.machines:
            machine.sync()

    def sentence(self):
        self.markers.append(f"zq{len(self.markers):03}x")
        return f"The name {self.markers[-1]} is taken."

    def marker_in(self, text):
        return next(marker for marker in self.markers if marker in text)

    def say(self, machine):
        own = [row["id"] for row in machine.rows() if row["type"] == "session"]
        first, second = self.sentence(), self.sentence()
        machine.say(f"{first} {second}", self.random.choice([None, *own]), fact=self.random.choice([None, first]))

    def remember(self, machine):
        machine.memory.remember(self.sentence(), scope=self.random.choice(list(Scope)))

    def repeat(self, machine):
        """What another machine has saved, and this one may not have heard of."""
        facts = [
            text for other in self.machines for text in other.facts() if self.marker_in(text) not in self.forgotten
        ]
        if facts:
            machine.memory.remember(self.random.choice(facts))

    def correct(self, machine):
        rows = [row for row in machine.rows() if row.get("kind") == "fact" and not row.get("valid_to")]
        if rows and (row := self.random.choice(rows)):
            machine.memory.remember(self.sentence(), replaces=row["id"], scope=row["scope"])

    def add_to_core(self, machine):
        machine.memory.remember_in_core(self.sentence(), *self.random.choice([("A",), ("B",), ("A", Scope.GLOBAL)]))

    def edit_core(self, machine):
        if lines := machine.core():
            self.removed.add(self.marker_in(line := self.random.choice(lines)))
            machine.edit_core(line, self.sentence() if self.random.random() < 0.5 else "")

    def forget(self, machine):
        exported = "".join(machine.export())
        if known := [marker for marker in self.markers if marker in exported]:
            self.forgotten.add(marker := self.random.choice(known))
            assert machine.memory.forget(Target(marker)).verified

    def sync(self, machine):
        machine.sync()

    def copy(self, machine):
        """Some of another folder's files, the last of them in part."""
        source = self.random.choice(self.machines).url
        if source != machine.url:
            deliver(source / "mem-sync/keys", machine.url / "mem-sync/keys")
            for path in sorted(batches_in(source), key=lambda path: path.stat().st_mtime_ns):
                copy, luck = machine.url / path.relative_to(source), self.random.random()
                copy.parent.mkdir(exist_ok=True)
                if luck < 0.7:
                    shutil.copy2(path, copy)
                elif luck < 0.8 and not copy.exists():
                    copy.write_bytes(path.read_bytes()[:50])

    def step(self):
        writes = [self.say, self.remember, self.repeat, self.correct, self.add_to_core, self.edit_core, self.forget]
        self.random.choice([*writes, *[self.sync] * 4, *[self.copy] * 2])(self.random.choice(self.machines))

    def settle(self):
        """From here on they all have one folder, with every file that any of them had, as whole as any had it."""
        place = self.machines[0].url
        for machine in self.machines[1:]:
            for path in (path for path in machine.url.rglob("*") if path.is_file()):
                copy = place / path.relative_to(machine.url)
                if not copy.exists() or copy.stat().st_size < path.stat().st_size:
                    copy.parent.mkdir(exist_ok=True)
                    shutil.copy2(path, copy)
            machine.url = place
        for _ in range(6):
            before = batches_in(place)
            results = [machine.sync() for machine in self.machines]
            if batches_in(place) == before:
                return results
        pytest.fail("The machines never stop sending.")


@pytest.mark.parametrize("seed", SEEDS)
def test_three_machines_end_with_the_same_memory_without_what_was_forgotten_and_with_all_else(fleet, seed):
    fleet.enter_context(patch("os.urandom", Random(-1 - seed).randbytes))
    run = Run(fleet, seed)
    for _ in range(STEPS):
        run.step()
    results = run.settle()
    newcomer = fleet.add("d", run.machines[0].url)
    newcomer.sync()

    state, in_between = newcomer.state(), plain_text_in(newcomer.url)
    assert not any(result.unreadable or result.not_synced for result in results)
    for machine in run.machines:
        assert machine.state() == state
        assert not machine.warnings
    for marker in run.markers:
        if marker in run.forgotten:
            assert marker not in in_between
            assert not any(machine.holds(marker) for machine in (*run.machines, newcomer))
        else:
            assert (marker in str(state)) != (marker in run.removed)
    assert len(newcomer.texts("fact", scope="repo")) == len(set(newcomer.texts("fact", scope="repo")))
