"""A remote that is wrong, a key that is wrong, and a sync that is cut off."""

import itertools
import shutil
import threading
from dataclasses import replace

import pytest

from memory import InputError, MemError
from memory.store.database import Database
from memory.sync import SyncError, SyncSettings, sending
from memory.sync.batch import pack
from memory.sync.folder import Folder
from tests.postgres import PASSWORD, sql
from tests.syncing import KEY, batches_in, deliver, plain_text_in, sync

pytest_plugins = ["tests.postgres"]


def sent(machine, text):
    """The file of a batch with one new fact."""
    machine.sync()
    before = batches_in(machine.url)
    machine.memory.remember(text)
    machine.sync()
    (path,) = batches_in(machine.url) - before
    return path


def test_a_spoilt_batch_is_named_and_read_once_it_is_whole(desk, laptop):
    first, second = sent(desk, "One."), sent(desk, "Two.")
    whole = first.read_bytes()
    for spoilt in (whole[:40], b"", whole[:-1] + bytes([~whole[-1] & 255])):
        first.write_bytes(spoilt)
        assert sorted(laptop.sync().unreadable) == sorted(map(str, (first, second)))
    first.write_bytes(whole)
    assert not laptop.sync().unreadable and laptop.facts() == ["One.", "Two."]


@pytest.mark.parametrize("spoil", [lambda path: path.write_bytes(b"cut"), lambda path: path.unlink()])
def test_a_machine_sends_again_what_the_remote_has_lost(desk, laptop, spoil):
    spoil(sent(desk, "One."))
    assert not sync(desk, laptop).unreadable and laptop.facts() == ["One."]


def test_foreign_files_and_a_batch_from_another_channel_are_named_and_left(desk, laptop):
    path = sent(desk, "One.")
    other = next(each.parent for each in batches_in(desk.url) if each.parent != path.parent)
    strangers = [shutil.copy(path, other), shutil.copy(path, path.with_name("notes.txt"))]
    path.with_name(f".syncthing.{path.name}.tmp").write_bytes(b"half")
    assert sorted(laptop.sync().unreadable) == sorted(map(str, strangers))
    assert laptop.texts("fact", scope="repo") == laptop.facts() == ["One."]


def test_a_forget_deletes_the_copies_that_a_copying_program_made_of_a_batch(desk):
    path = sent(desk, "The host is zebrafinch.")
    shutil.copy(path, f"{path}.sync-conflict-20260101")
    unfinished = shutil.copy(path, path.with_name(f".syncthing.{path.name}.tmp"))
    desk.memory.forget("zebrafinch")
    desk.sync()
    assert not unfinished.exists() and "zebrafinch" not in plain_text_in(desk.url)


def test_a_wrong_key_a_newer_format_or_a_missing_folder_changes_nothing(fleet, desk, laptop, monkeypatch):
    sent(desk, "One.")
    laptop.memory.remember("Two.")
    with monkeypatch.context() as patch:
        patch.setattr(sending, "pack", lambda head, lines: pack(replace(head, version=99), lines))
        desk.memory.remember("Three.", scope="global")
        desk.sync()
    before = batches_in(desk.url), laptop.export()
    for laptop.key, laptop.url, cause in (
        ("another", desk.url, "key is wrong"),
        (KEY, desk.url, "newer mem"),
        (KEY, desk.url / "unplugged", "no folder"),
        (KEY, f"mysql://me:{PASSWORD}@host", "full path"),
    ):
        with pytest.raises(MemError, match=cause) as failure:
            laptop.sync()
        assert (batches_in(desk.url), laptop.export()) == before and PASSWORD not in str(failure.value)


def test_batches_without_their_key_file_are_waited_for(desk, away):
    sent(desk, "One.")
    deliver(desk.url, away.url)
    shutil.rmtree(away.url / "mem-sync/keys")
    with pytest.raises(SyncError, match="key file is missing"):
        away.sync()


def test_two_machines_that_each_began_with_their_own_key_are_told(desk, away):
    away.key = "another"
    sync(desk, away)
    deliver(away.url, desk.url)
    (warning,) = desk.sync().warnings
    assert "another key" in warning


def test_a_mem_that_an_agent_started_cannot_sync(fleet):
    with pytest.raises(InputError, match="Only the user"):
        fleet.add("agent", is_user=False).sync()


def test_two_syncs_at_once_send_a_change_once(desk, laptop):
    desk.memory.remember("One.")
    results = []

    def run():
        with desk.memory.reopen() as memory:
            results.append(memory.sync(SyncSettings(str(desk.url), KEY, lambda _: "shop")).sent)

    threads = [threading.Thread(target=run) for _ in range(2)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert sorted(results) == [0, 1] and laptop.sync().received == 1


class Killed(BaseException):
    pass


@pytest.mark.parametrize("first", range(2))
def test_a_sync_that_is_cut_off_again_and_again_loses_nothing(desk, laptop, monkeypatch, first):
    """Each try gets a little further, and ends just before or after a commit, a write to the remote or a deletion."""
    desk.say("The host is zebrafinch. Ship on Fridays.")
    sync(desk, laptop)
    laptop.say("Is zebrafinch up? Ask Sam.")
    laptop.memory.remember_in_core("Use tabs.")
    desk.memory.remember_in_core("Lint first.")
    desk.memory.forget("zebrafinch")
    desk.sync()

    def cut_off(function, points):
        def run(self, *arguments):
            is_point = function is not real_run or arguments[0] == "COMMIT"
            if is_point and next(points) == 0:
                raise Killed
            result = function(self, *arguments)
            if is_point and next(points) == 0:
                raise Killed
            return result

        return run

    real_run = Database.run
    for allowed in itertools.count(first, 4):
        points = itertools.count(allowed, -1)
        with monkeypatch.context() as patch:
            for owner, name in ((Database, "run"), (Folder, "add"), (Folder, "delete")):
                patch.setattr(owner, name, cut_off(getattr(owner, name), points))
            try:
                laptop.sync()
                break
            except Killed:
                pass
    sync(desk, laptop)
    assert allowed > 8 and desk.state() == laptop.state()
    assert (desk.said(), sorted(desk.core())) == (["Ship on Fridays.", "Ask Sam."], ["Lint first.", "Use tabs."])
    assert not laptop.holds("zebrafinch") and "zebrafinch" not in plain_text_in(desk.url)


def test_a_database_carries_memory_learns_no_text_and_loses_the_rows_that_held_what_is_forgotten(fleet, postgres):
    desk, laptop = fleet.add("desk", postgres), fleet.add("laptop", postgres)
    desk.say("The host is zebrafinch. Ship on Fridays.")
    sync(desk, laptop)
    before = sql(postgres, "SELECT name, data FROM mem_sync WHERE channel != 'keys'")
    assert laptop.holds("zebrafinch") and "zebrafinch" not in str(before)
    laptop.memory.forget("zebrafinch")
    sync(laptop, desk)
    assert desk.said() == ["Ship on Fridays."]
    assert not set(before) & set(sql(postgres, "SELECT name, data FROM mem_sync"))
    desk.url = f"{postgres}_missing"
    with pytest.raises(SyncError, match="does not exist") as failure:
        desk.sync()
    assert PASSWORD not in str(failure.value)
