"""A team's copy of a fact, when its author also syncs."""

from unittest.mock import patch

import pytest

from memory import Memory, Team
from memory.index import DEFAULT_EMBEDDER
from tests.postgres import sql
from tests.syncing import Fleet, sync

pytest_plugins = ["tests.postgres"]

FACT = "Releases go out on Fridays."


@pytest.fixture
def machines(tmp_path, postgres, monkeypatch):
    """Only the desk has a team, and so an embedder."""
    for name in ("QUICK_SECONDS", "PATIENT_SECONDS"):
        monkeypatch.setattr(f"memory.team.sharing.{name}", 60)
    real_open, team = Memory.open, {"team": Team(postgres, repo="shop"), "embedder": DEFAULT_EMBEDDER}
    with Fleet(tmp_path) as fleet:
        with patch.object(Memory, "open", lambda root, **options: real_open(root, **options | team)):
            desk = fleet.add("desk")
        yield desk, fleet.add("laptop")


@pytest.mark.parametrize("end", [Memory.withdraw, Memory.retire, Memory.forget])
def test_a_copy_lasts_as_long_as_the_twin_that_a_sync_merged_its_fact_into(machines, postgres, monkeypatch, end):
    desk, laptop = machines
    ids = (f"m_00000000{number}" for number in range(10))  # The lesser id is the twin that is kept.
    monkeypatch.setattr("memory.writes.batch.memory_id", lambda: next(ids))
    kept = laptop.memory.remember(FACT)
    desk.memory.share(desk.memory.remember(FACT).id)
    sync(laptop, desk)
    desk.memory.remember("Saving this settles the team's copies.")
    assert sql(postgres, "SELECT text FROM mem_facts") == [(FACT,)] and kept.id in desk.memory.shared()
    end(desk.memory, kept.id)
    assert sql(postgres, "SELECT text FROM mem_facts") == []


def test_withdrawing_a_copy_is_not_sent_to_other_machines_as_a_decision_on_a_proposal(machines):
    desk, laptop = machines
    desk.memory.withdraw(desk.memory.share(desk.memory.remember(FACT).id).id)
    sync(desk, laptop)
    assert laptop.facts() == [FACT] and "withdraw" not in [entry.action for entry in laptop.memory.log()]
