"""A forget reaches every machine and the remote, and takes nothing else."""

import json
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

import pytest

from memory import Origin, Role, Target
from memory.forget import erase
from memory.forget.clues import Clues
from memory.forget.matching import pattern_for
from memory.forget.remainder import Remainder
from memory.forget.target import NO_TARGET
from memory.importers.run import import_paths
from memory.sessions.journal import SubagentJournal
from memory.sync import Answer
from memory.types import Image
from tests.syncing import batches_in, deliver, plain_text_in, sync

SAID = "The host is zebrafinch. Releases are on Fridays. Lunch is at noon."


def test_part_of_a_message_goes_everywhere_and_the_receipt_names_who_has_not_synced(desk, laptop):
    desk.say(SAID, fact="The host is zebrafinch.")
    desk.memory.remember_in_core("Deploy to zebrafinch.")
    sync(desk, laptop, desk)
    assert laptop.memory.forget("zebrafinch").not_synced == ("desk",)
    assert laptop.sync().not_synced == ("desk",)
    assert "zebrafinch" not in plain_text_in(desk.url)
    assert desk.sync().erased == 4
    assert not desk.holds("zebrafinch") and not desk.holds('"shape"') and not laptop.holds('"shape"')
    assert desk.said() == ["Releases are on Fridays. Lunch is at noon."]
    assert laptop.sync().not_synced == ()


def test_a_machine_erases_its_own_matches_from_before_and_keeps_what_was_said_after(desk, laptop):
    desk.say("Use Zebra-Finch.")
    sync(desk, laptop)
    laptop.say("Is **zebra-finch** up? Ask Sam.")
    laptop.memory.remember_in_core("Never restart zebra-finch.")
    desk.memory.forget("zebra-finch")
    laptop.say("A zebra-finch is a bird.", fact="A zebra-finch is a bird.")
    laptop.memory.remember_in_core("Feed the zebra-finch.")
    sync(desk, laptop, desk)
    assert desk.state() == laptop.state()
    assert desk.said() == ["Ask Sam.", "A zebra-finch is a bird."]
    assert (desk.facts(), desk.core()) == (["A zebra-finch is a bird."], ["Feed the zebra-finch."])


def test_images_and_a_subagents_messages_go_too(desk, laptop):
    with closing(desk.memory.journal()) as journal:
        journal.add(Role.USER, "See zebrafinch.png. Fix it.", Origin.USER, images=[Image("image/png", b"pixels")])
        SubagentJournal(journal).add(Role.USER, "Find zebrafinch. Be quick.", Origin.INFERRED)
    sync(desk, laptop)
    desk.memory.forget("zebrafinch")
    sync(desk, laptop)
    assert not laptop.holds("zebrafinch") and not laptop.holds("pixels") and laptop.holds("Be quick.")
    with closing(laptop.memory.journal(journal.id)) as resumed:
        assert [message.text for message in resumed.messages] == ["Fix it."]


@pytest.mark.parametrize("is_sent", [False, True])
def test_a_fact_that_is_forgotten_by_its_id_takes_the_other_machines_copy_from_before(desk, laptop, is_sent):
    sync(desk, laptop)
    laptop.memory.remember("The code is walrus.")
    if is_sent:
        laptop.sync()
    desk.memory.forget(desk.memory.remember("The code is walrus.").id)
    desk.sync()
    assert not desk.holds("walrus")
    laptop.sync()
    assert not laptop.holds("walrus") and "walrus" not in plain_text_in(desk.url)


def test_a_forget_outlasts_a_sync_into_the_empty_folder_of_an_unplugged_drive(fleet, desk, laptop):
    desk.memory.remember("The host is zebrafinch.")
    sync(desk, laptop)
    laptop.memory.remember("Restart zebrafinch daily.")
    desk.memory.forget("zebrafinch")
    desk.url = fleet.new_folder("mount")
    assert desk.sync().is_new_place
    desk.url = laptop.url
    assert not sync(desk, laptop).is_new_place and not laptop.holds("zebrafinch")


def test_a_repository_that_is_given_another_name_leaves_nothing_under_its_old_one(desk, laptop):
    desk.memory.remember("The host is zebrafinch.")
    desk.sync()
    desk.repo = laptop.repo = "store"
    sync(desk, laptop)
    assert laptop.facts() == ["The host is zebrafinch."] and "zebrafinch" not in plain_text_in(desk.url)


def test_what_another_machine_drew_from_it_afterwards_goes_too(desk, laptop):
    session = desk.say(SAID)
    sync(desk, laptop)
    desk.memory.forget("zebrafinch")
    laptop.sleep(session, "Named the host after a bird.")
    with closing(laptop.memory.journal(session)) as journal:
        batch = laptop.memory.batch(journal.evidence())
        batch.save("The host is zebrafinch.")
        batch.commit()
    sync(laptop, desk, laptop, desk)
    assert not any(machine.holds(word) for machine in (desk, laptop) for word in ("zebrafinch", "bird"))
    assert "bird" not in plain_text_in(desk.url)


def test_two_machines_that_cut_one_message_keep_what_both_left(desk, laptop):
    desk.say(SAID, fact="The host is zebrafinch.")
    sync(desk, laptop)
    desk.memory.forget(desk.memory.recall("zebrafinch", kinds=["fact"])[0].id)
    laptop.memory.forget("noon")
    sync(desk, laptop, desk)
    assert desk.said() == laptop.said() == ["Releases are on Fridays."]


def test_a_batch_that_comes_late_or_again_brings_nothing_back_and_is_deleted(desk, away):
    desk.say(SAID)
    desk.sync()
    deliver(desk.url, away.url)
    away.memory.remember("Only I know of zebrafinch.")
    away.memory.remember_in_core("Ping zebrafinch.")
    away.memory.remember("The port is 9000.")
    away.sync()
    desk.memory.forget("zebrafinch")
    desk.sync()
    for _ in range(2):
        deliver(away.url, desk.url)
        desk.sync()
        assert not desk.holds("zebrafinch") and "zebrafinch" not in plain_text_in(desk.url)
    assert desk.facts() == ["The port is 9000."]


def test_a_clock_that_is_behind_spares_nothing_and_one_that_is_ahead_takes_nothing_said_since(fleet, desk, laptop):
    laptop.memory.remember_in_core("Deploy to zebrafinch.")
    laptop.say(f"{SAID} Call walrus.")
    sync(laptop, desk)
    fleet.skew = timedelta(days=-1)
    desk.memory.forget("zebrafinch")
    fleet.skew = timedelta(days=1)
    desk.memory.forget("walrus")
    fleet.skew = timedelta()
    sync(desk, laptop)
    assert not laptop.holds("zebrafinch")
    laptop.memory.remember("A walrus has tusks.")
    sync(laptop, desk, laptop)
    assert desk.facts() == laptop.facts() == ["A walrus has tusks."]


def test_a_core_line_that_is_forgotten_and_added_again_stays(desk, laptop):
    desk.memory.remember_in_core("Use tabs.")
    sync(desk, laptop)
    desk.memory.forget("tabs")
    desk.memory.remember_in_core("Use tabs.")
    sync(desk, laptop, desk)
    assert desk.core() == laptop.core() == ["Use tabs."]


def test_a_session_goes_with_what_it_gained_elsewhere_and_its_facts_may_stay(desk, laptop):
    session = desk.say("The logo is teal.", fact="The logo is teal.")
    sync(desk, laptop)
    laptop.say("The font is Inter.", session, fact="The font is Inter.")
    laptop.sync()
    desk.memory.forget(Target(session=session, keep_facts=True))
    sync(desk, laptop, desk)
    assert desk.state() == laptop.state()
    assert (desk.texts(), desk.facts()) == ([], ["The font is Inter.", "The logo is teal."])


def test_what_was_forgotten_before_the_first_sync_stays_forgotten(desk, laptop):
    fact = desk.memory.remember("The door code is walrus.")
    laptop.take(desk.export())
    desk.memory.forget(fact.id)
    sync(laptop, desk, laptop)
    assert not desk.holds("walrus") and not laptop.holds("walrus")


def test_a_wide_erasure_waits_for_a_yes_and_nothing_goes_back_meanwhile(fleet, desk, laptop):
    desk.say(SAID, fact="The host is zebrafinch.")
    sync(desk, laptop)
    desk.memory.forget(Target(before=datetime(2030, 1, 1, tzinfo=UTC)))
    laptop.memory.remember("Said afterwards.")
    desk.sync()
    (waiting,) = laptop.sync().waiting
    assert waiting.counts["fact"] == 1 and laptop.said() == [SAID]
    assert "zebrafinch" not in plain_text_in(desk.url)
    assert not fleet.add("new").sync().waiting
    laptop.sync(Answer.ERASE)
    desk.sync()
    assert not laptop.holds("zebrafinch") and desk.facts() == laptop.facts() == ["Said afterwards."]


def test_a_machine_that_keeps_its_memory_sends_it_back(desk, laptop):
    desk.fill()
    sync(desk, laptop)
    before = desk.state()
    desk.memory.forget(Target(everything=True, all_repos=True))
    desk.sync()
    laptop.sync(Answer.KEEP)
    sync(desk, laptop)
    assert desk.state() == laptop.state() == before


def test_bringing_back_what_was_forgotten_travels(fleet, desk, laptop):
    desk.say(SAID, fact="The host is zebrafinch.")
    desk.memory.remember_in_core("Deploy to zebrafinch.")
    desk.memory.remember("I like zebrafinch.", scope="global")
    late = fleet.add("late")
    sync(desk, laptop, late)
    before, backup = desk.state(), desk.folder / "backup.jsonl"
    backup.write_text("\n".join(desk.export()))
    desk.memory.forget("zebrafinch")
    sync(desk, laptop)
    import_paths(desk.memory.stores, [backup], include_forgotten=True)
    sync(desk, laptop, late, desk)
    assert desk.state() == laptop.state() == late.state() == before


def test_a_local_forget_stays_here_and_stops_that_store_until_it_is_resumed(desk, laptop):
    desk.memory.remember("The host is zebrafinch.")
    sync(desk, laptop, desk)
    desk.memory.forget(desk.memory.remember("I like mud.", scope="global").id)
    desk.sync()
    assert not desk.memory.forget(Target("zebrafinch", local=True)).not_synced
    before = batches_in(desk.url)
    assert "--resume" in desk.sync().skipped[0] and batches_in(desk.url) == before
    laptop.memory.remember("I like tea.", scope="global")
    laptop.sync(full=True)
    desk.sync()
    assert laptop.holds("zebrafinch") and desk.facts() == ["I like tea."]
    desk.sync(resume=True)
    laptop.sync()
    assert not laptop.holds("zebrafinch")


@pytest.mark.parametrize(
    ("phrase", "substring", "text"),
    [
        ("knee surgery", False, "my KNEE\n> **surgery** went well"),
        ("C++", False, "in C and c++"),
        ("100% sk-ab_12", False, "is 100% sk-ab_12."),
        ("café noir", False, '{"a": "x\\ncaf\\u00e9%20noir"}'),
        ("café", False, "cafe\u0301"),
        ("bra fin", True, "zebra finch"),
        ("膝の手術", False, "昨日膝の手術をした"),
    ],
)
def test_a_phrase_is_found_from_its_hash_however_it_is_written(phrase, substring, text):
    clues = Clues.of(phrase, (), substring=substring)
    assert clues.phrase_in(["some other words", text]) == phrase.lower()
    assert pattern_for(phrase.lower(), substring=substring).search(text)
    assert clues.phrase_in([f"{phrase[1:]} with more"]) is None


def test_a_received_erasure_that_is_cut_off_between_the_two_stores_is_finished_and_takes_nothing_else(desk, laptop):
    desk.say(SAID, fact="The host is zebrafinch.")
    sync(desk, laptop)
    stores = laptop.memory.stores
    (fact,) = laptop.memory.recall("zebrafinch", kinds=["fact"])
    owed = asdict(Remainder(stores.repo.folder.name, cuts={fact.id: []}))
    stores.repo.db.put(f"{erase.OWED}1", json.dumps([asdict(NO_TARGET) | {"remainders": [owed]}]))
    erase.finish_interrupted(stores)
    assert laptop.facts() == [] and laptop.said() == [SAID]
