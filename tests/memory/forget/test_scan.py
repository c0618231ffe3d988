"""A receipt says "Verified" only of files that were read."""

import sys

import pytest

from memory.errors import StoreError
from memory.forget.scan import may_hold


def test_a_database_is_read_without_any_program_of_the_systems(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (tmp_path / "memory.db").write_bytes(b"\0The host is zebrafinch.\0")
    assert may_hold(tmp_path / "memory.db", "zebrafinch")


def test_a_forget_is_not_verified_if_the_databases_reader_cannot_start(memory, tmp_path, monkeypatch):
    memory.remember("The host is zebrafinch.")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with pytest.raises(StoreError, match="can't be verified"):
        memory.forget("zebrafinch")


@pytest.mark.parametrize("name", ["memory.db-shm", "memory.db-wal"])
def test_a_file_that_has_just_been_deleted_holds_nothing(tmp_path, name):
    assert not may_hold(tmp_path / name, "zebrafinch")
