"""Which session is the latest, and what of a session counts once some of it was rewound."""

from contextlib import closing

import pytest

from memory import Origin, Role
from memory.sessions.journal import SubagentJournal
from memory.store import hosts
from tests.memory.living import load, sleep_on, talking
from tests.syncing import Fleet


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path) as fleet:
        yield fleet


def test_the_last_session_is_the_one_last_spoken_in_whatever_order_the_messages_arrive(fleet):
    desk, backup = fleet.add("desk"), fleet.add("backup")
    first = desk.say("The logo is teal.")
    backup.take(desk.export())
    backup.say("The font is Inter.", first)
    old = backup.say("The port is 8000.")
    latest = desk.say("Now the footer.")
    desk.take(line.replace(str(backup.root), str(desk.root)) for line in backup.export())
    assert desk.memory.last_session() == latest and desk.memory.last_session(besides=latest) == old
    desk.say("Back to the logo.", first)
    assert desk.memory.last_session() == first


def test_a_rewound_turn_does_not_keep_its_session_waiting_for_sleep(memory):
    with talking(memory) as talk:
        talk.say("The logo is teal.")
        sleep_on(memory, talk.id, "Settled the logo.")
        talk.say("Make it mauve.")
        assert memory.sleep_queue().sessions(imported=True) == [talk.id]
        talk.journal.rewind(talk.journal.messages[-1].seq)
    assert memory.sleep_queue().sessions(imported=True) == []


def test_a_session_counts_only_the_messages_of_its_own_conversation(memory):
    with talking(memory) as talk:
        talk.say("Make it mauve.")
        SubagentJournal(talk.journal).add(Role.USER, "Find the logo.", Origin.INFERRED)
        assert memory.session(talk.id).messages == 1
        talk.journal.rewind(talk.journal.messages[0].seq)
    assert [session.messages for session in memory.sessions()] == [0]


def test_an_imported_message_that_was_rewound_in_mem_is_not_imported_again_on_any_machine(fleet):
    desk, laptop = fleet.add("desk"), fleet.add("laptop")
    chat = load(desk.memory, desk.folder / "chat.jsonl", "The logo is teal.", "Make it mauve.")
    laptop.take(desk.export())
    (session,) = desk.memory.sessions()
    with closing(desk.memory.journal(session.id)) as journal:
        journal.rewind(journal.messages[-1].seq)
    laptop.take(desk.export())
    for machine in (desk, laptop):
        machine.memory.import_paths([chat])
        said = hosts.last_said(machine.memory.stores.repo.db, session.source, session.ref, Role.USER, 5)
        assert [entry.text for entry in said] == ["The logo is teal."] and not machine.memory.recall("mauve")
