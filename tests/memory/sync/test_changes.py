"""What travels, and how two machines' changes come together."""

import shutil
from contextlib import closing

import pytest

from memory import Origin, Role, Scope
from memory.types import Image
from tests.machines import CALC
from tests.repos import commit, git
from tests.syncing import batches_in, deliver, sync


def test_everything_travels_and_is_sent_only_once(desk, laptop):
    session = desk.fill()
    first = desk.sync()
    assert laptop.sync().received >= first.sent - 1 > 0
    assert laptop.state() == desk.state()
    here, there = ([each.text for each in one.memory.sleep_queue().of(session).messages] for one in (desk, laptop))
    assert here == there and "Now the footer." in there and not any("teal" in text for text in there)
    sync(desk, laptop)
    before = batches_in(desk.url)
    assert [(result.sent, result.received) for result in (desk.sync(), laptop.sync())] == [(0, 0), (0, 0)]
    assert batches_in(desk.url) == before
    desk.say("One more.", session)
    assert (desk.sync().sent, laptop.sync().received) == (5, 5)


def test_images_and_a_rewind_travel(desk, laptop):
    with closing(desk.memory.journal()) as journal:
        journal.add(Role.USER, "Like this.", Origin.USER, images=[Image("image/png", b"pixels")])
        wrong = journal.add(Role.USER, "Make it mauve.", Origin.USER)
        sync(desk, laptop)
        assert laptop.memory.recall("mauve")
        journal.rewind(wrong.seq)
    sync(desk, laptop)
    with closing(laptop.memory.journal(journal.id)) as resumed:
        assert [message.text for message in resumed.messages] == ["Like this."]
    assert laptop.holds("pixels") and not laptop.memory.recall("mauve")


def test_an_import_takes_a_rewound_message_out_of_search(desk, laptop):
    with closing(desk.memory.journal()) as journal:
        wrong = journal.add(Role.USER, "Make it mauve.", Origin.USER)
        laptop.take(desk.export())
        journal.rewind(wrong.seq)
    assert [laptop.take(desk.export()).imported for _ in range(2)] == [1, 0]
    assert not laptop.memory.recall("mauve")


def test_retirements_and_decisions_travel(desk, laptop):
    old = desk.memory.remember("We use Travis.")
    yes, no = desk.propose("Deploy on Fridays."), desk.propose("Skip the tests.")
    sync(desk, laptop)
    laptop.memory.retire(old.id)
    laptop.memory.approve(yes)
    laptop.memory.reject(no)
    laptop.sync()
    desk.sync(full=True)
    assert desk.facts() == ["Deploy on Fridays."]
    assert desk.memory.pending() == []


def test_what_two_machines_both_proposed_is_decided_once(desk, laptop):
    for machine in (desk, laptop):
        machine.propose("Deploy on Fridays.")
    sync(desk, laptop, desk)
    (proposal,) = desk.memory.pending()
    desk.memory.reject(proposal.hit.id)
    sync(desk, laptop)
    assert laptop.memory.pending() == []


def test_the_section_that_an_edited_document_lost_is_no_longer_found_on_the_other_machine(desk, laptop):
    document = desk.root / "notes.md"
    for port in (8000, 9000):
        document.write_text(f"# API\n\nThe port is {port}.\n\n# Logo\n\nIt is teal.\n")
        desk.memory.import_paths([document])
        sync(desk, laptop)
    (hit,) = laptop.memory.recall("port")
    assert "9000" in hit.text and laptop.memory.recall("teal")


def test_a_fact_that_was_confirmed_against_new_code_is_current_on_the_other_machine(desk, laptop):
    fact = desk.memory.remember("`add` is pure.", files=["calc.py::add"])
    sync(desk, laptop)
    for machine in (desk, laptop):
        (machine.root / "calc.py").write_text(CALC.replace("a - b", "a + b"))
    desk.memory.remember("`add` is pure.", files=["calc.py::add"])
    sync(desk, laptop)
    assert laptop.memory.show(fact.id).hit.status == "current"


def test_a_fact_that_both_saved_is_current_once_and_a_correction_of_either_copy_ends_it(desk, laptop):
    for machine in (desk, laptop):
        machine.memory.remember("We use Postgres.")
        port = machine.memory.remember("The port is 8000.")
    laptop.memory.remember("The port is 9000.", replaces=port.id)
    sync(desk, laptop, desk)
    assert desk.facts() == laptop.facts() == ["The port is 9000.", "We use Postgres."]


def test_a_correction_counts_when_the_other_machine_has_just_joined_that_fact_to_its_twin(desk, laptop, monkeypatch):
    ids = (f"m_00000000{number}" for number in range(10))  # The lesser id is the twin that is kept.
    monkeypatch.setattr("memory.writes.batch.memory_id", lambda: next(ids))
    _, port = (machine.memory.remember("The port is 8000.") for machine in (desk, laptop))
    sync(laptop, desk)
    laptop.memory.remember("The port is 9000.", replaces=port.id)
    sync(laptop, desk)
    assert port.id == "m_000000001" and desk.facts() == laptop.facts() == ["The port is 9000."]


@pytest.mark.parametrize("is_synced_first", [True, False])
def test_a_fact_that_was_said_on_two_branches_belongs_to_neither_on_any_machine(desk, laptop, is_synced_first):
    for machine, branch in ((desk, "main"), (laptop, "feature")):
        git(machine.root, "init", "-b", branch)
        machine.memory.remember("We use Postgres.")
        if is_synced_first:
            sync(desk, laptop)
    sync(desk, laptop, desk)
    assert desk.texts("fact", branch="main") == desk.texts("fact", branch="feature") == []
    assert laptop.texts("fact", branch="main") == laptop.texts("fact", branch="feature") == []


def test_commits_that_both_imported_are_kept_once_and_forgotten_on_both(desk, laptop):
    git(desk.root, "init")
    commit(desk.root, "Move to the walrus cluster")
    shutil.copytree(desk.root / ".git", laptop.root / ".git")
    for machine in (desk, laptop):
        machine.memory.import_commits()
    sync(desk, laptop, desk)
    (hit,) = laptop.memory.recall("walrus")
    laptop.memory.forget(hit.id)
    sync(laptop, desk)
    desk.memory.import_commits()
    assert not desk.holds("walrus")


def test_a_removal_from_core_travels_and_a_machine_that_was_away_does_not_undo_it(desk, laptop, away):
    for line in ("Use tabs.", "Ship on Fridays."):
        desk.memory.remember_in_core(line)
    desk.sync()
    deliver(desk.url, away.url)
    desk.edit_core("Use tabs.", "")
    away.sync()
    away.memory.remember_in_core("Lint first.")
    away.sync(full=True)
    deliver(away.url, desk.url)
    sync(desk, laptop)
    assert desk.core() == laptop.core() == ["Ship on Fridays.", "Lint first."]


def test_two_edits_of_one_core_line_are_both_kept_and_each_machine_is_told_once(desk, laptop):
    desk.memory.remember_in_core("Indent by 2.")
    sync(desk, laptop)
    desk.memory.core().path.write_text("## Project\n- Lint first.\n- Indent by 4.\n")
    laptop.edit_core("Indent by 2.", "Indent by 8.")
    desk.sync()
    for machine in (laptop, desk):
        (versions,) = machine.sync().conflicts
        assert sorted(versions) == sorted(machine.core())[:2] == ["Indent by 4.", "Indent by 8."]
    assert not laptop.sync().conflicts


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        ("## Do\n- b\n- a\n\n## Never\n- c\n", None, "## Do\n- b\n- a\n\n## Never\n- c\n"),
        ("## Do\n- a\n- b\n", "## Do\n- a\n- b\n\n## Never\n- c\n- d\n", "## Do\n- a\n- b\n\n## Never\n- d\n"),
        (
            "## Do\n- a\n\n## Never\n- c\n- b\n",
            "## Do\n- a\n- b\n```\nx\n\ny\n```\n\n## Never\n- c\n",
            "## Do\n- a\n```\nx\n\ny\n```\n\n## Never\n- c\n- b\n",
        ),
    ],
)
def test_edits_by_hand_merge_and_no_line_changes_its_heading(desk, laptop, ours, theirs, merged):
    desk.memory.core().path.write_text("## Do\n- a\n- b\n\n## Never\n- c\n")
    sync(desk, laptop)
    desk.memory.core().path.write_text(ours)
    if theirs:
        laptop.memory.core().path.write_text(theirs)
    sync(desk, laptop, desk)
    assert desk.memory.core().path.read_text() == laptop.memory.core().path.read_text() == merged


def test_no_core_line_is_dropped_for_lack_of_room(fleet):
    machines = [fleet.add(name, core_limit=50) for name in "ab"]
    for machine in machines:
        machine.memory.remember_in_core(machine.folder.name * 30, scope=Scope.GLOBAL)
    sync(*machines, *machines)
    assert sorted(machines[0].core(Scope.GLOBAL)) == ["a" * 30, "b" * 30]


def test_a_copied_home_is_a_machine_of_its_own(fleet, desk, laptop):
    desk.memory.remember_in_core("Use tabs.")
    desk.sync()
    for store, copy in zip(desk.memory.stores, laptop.memory.stores, strict=True):
        store.db._connection.backup(copy.db._connection)
    shutil.copy(desk.memory.core().path, laptop.memory.core().path)
    laptop.url = fleet.new_folder("copy")
    deliver(desk.url, laptop.url)
    for machine in (desk, laptop):
        machine.memory.remember_in_core(f"From the {machine.folder.name}.")
        machine.memory.remember(f"The {machine.folder.name} is fast.")
        machine.sync()
    deliver(laptop.url, desk.url)
    laptop.url = desk.url
    sync(desk, laptop, desk)
    assert desk.state() == laptop.state() and len(desk.core()) == 3 and len(desk.facts()) == 2
    assert desk.memory.forget("tabs").not_synced == ("laptop",)
