"""`mem sync`, and how a repository is known from machine to machine."""

import pytest

from agent.upkeep import syncing
from memory import Memory
from memory.sync import SyncSettings, keys
from tests.repos import git, new_repo


@pytest.fixture
def place(mem, monkeypatch):
    monkeypatch.setattr(keys, "SCRYPT_COST", 16)
    (mem.folder / "place").mkdir()
    mem.set(MEM_SYNC_URL=mem.folder / "place", MEM_SYNC_KEY="correct horse", MEM_EMBEDDER="none")
    return mem.folder / "place"


def on_laptop(mem, repo, *arguments, **options):
    clone = mem.folder / f"clone-of-{repo.name}"
    if not clone.exists():
        git(mem.folder, "clone", repo, clone)
    mem.set(MEM_HOME=mem.folder / "laptop")
    try:
        return mem(*arguments, cwd=clone, **options)
    finally:
        mem.set(MEM_HOME=mem.home)


def test_all_repos_syncs_each_repository_apart_and_a_forget_goes_out_at_once(mem, place):
    blog = new_repo(mem.folder / "blog")
    mem.remember("The theme is walrus.", cwd=blog)
    mem.remember("The port is 9000.")
    assert mem.json("sync", "--all-repos")["sent"] == 2
    assert "received 1" in on_laptop(mem, blog, "sync")
    assert "walrus" in on_laptop(mem, blog, "list") and "9000" not in mem.out
    assert "Not yet erased on" in mem("forget", "--all", "--yes", cwd=blog)
    on_laptop(mem, blog, "sync", code=1)
    assert "--yes" in mem.err
    assert "Erased 1 thing" in on_laptop(mem, blog, "sync", "--yes")


def test_two_projects_from_one_starter_are_refused_until_one_is_named(mem, place):
    git(mem.repo, "remote", "add", "origin", "git@example.com:sam/shop.git")
    mem.remember("The port is 9000.")
    mem("sync")
    on_laptop(mem, mem.repo, "list")
    git(mem.folder / f"clone-of-{mem.repo.name}", "remote", "set-url", "origin", "https://example.com/sam/blog")
    on_laptop(mem, mem.repo, "sync", code=2)
    assert "team_repo" in mem.err
    on_laptop(mem, mem.repo, "config", "set", "team_repo", "blog", "--repo")
    assert "Nothing was sent or received" in on_laptop(mem, mem.repo, "sync")


def test_a_forget_goes_ahead_when_the_place_is_out_of_reach_and_says_so(mem, place):
    mem.remember("The host is zebrafinch.")
    mem("sync")
    mem.set(MEM_SYNC_URL=place / "unplugged")
    mem("forget", "zebrafinch", "--yes")
    assert "until the next sync" in mem.err and not mem.files_holding("zebrafinch")
    mem.set(MEM_SYNC_URL=None)
    mem("sync", code=2)
    assert "sync_url" in mem.err


def test_a_session_syncs_at_its_start_and_its_end_and_tells_of_a_failure_once(mem, place):
    mem.remember("The port is 9000.")
    mem("sync")
    clone, warnings = mem.folder / "clone", []
    git(mem.folder, "clone", mem.repo, clone)
    with Memory.open(clone, home=mem.folder / "laptop", embedder="none") as memory:
        with syncing(memory, SyncSettings(str(place), "correct horse"), warnings.append):
            memory.remember("The logo is teal.")
        assert memory.recall("port") and not warnings
        with syncing(memory, SyncSettings(str(place), "wrong"), warnings.append):
            pass
    assert len(warnings) == 1 and "key is wrong" in warnings[0]
    assert mem.json("sync")["received"] == 1
