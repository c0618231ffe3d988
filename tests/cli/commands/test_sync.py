"""`mem sync`, syncing in the REPL, and how a repository is known from machine to machine."""

import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import pytest

from agent import AGENT_SHELL
from agent.launch import Launch
from cli.bootstrap import open_all
from cli.repl.idle import Background
from cli.repl.repl import Repl
from cli.ui import keyboard
from memory import Memory
from memory.sync import SyncSettings, keys
from memory.sync.run import LOCK_FILE
from memory.system.disk import locked
from tests.repos import git, new_repo

PATIENCE_SECONDS = 60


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


def test_a_terminal_asks_for_a_key_that_the_keyring_has_wrong_and_keeps_the_right_one(mem, place, monkeypatch):
    assert "was empty" in mem("sync")
    keyring = {"sync": "stale"}
    monkeypatch.setattr("keyring.get_password", lambda _, name: keyring.get(name))
    monkeypatch.setattr("keyring.set_password", lambda _, name, secret: keyring.update({name: secret}))
    monkeypatch.setattr("getpass.getpass", lambda _: "correct horse")
    monkeypatch.setattr(keyboard, "can_ask", lambda: True)
    mem.set(MEM_SYNC_KEY=None)
    mem("sync")
    assert keyring == {"sync": "correct horse"}


@pytest.fixture
def laptop(mem, place):
    """A clone of the repository, in another home."""
    git(mem.folder, "clone", mem.repo, mem.folder / "clone")
    with Memory.open(mem.folder / "clone", home=mem.folder / "laptop", embedder="none") as memory:
        yield memory, partial(memory.sync, SyncSettings(str(place), "correct horse"))


@contextmanager
def repl_in(mem, monkeypatch):
    """Its memory, and its background work as it is once the prompt is up."""
    monkeypatch.chdir(mem.repo)
    with open_all() as opened, closing(Repl(Launch(), opened, work := Background())):
        work.resume(opened)
        yield opened, work


def wait_until(is_so):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_repl_syncs_at_its_start_and_end_and_holds_a_conflict_until_the_next_line(mem, laptop, monkeypatch, capsys):
    other, sync_other = laptop
    other.remember_in_core("Indent by 2.")
    sync_other()
    mem("sync")
    other.core().replace_item("Indent by 2.", "Indent by 4.")
    sync_other()
    with Memory.open(mem.repo, home=mem.home, embedder="none") as own:
        own.core().replace_item("Indent by 2.", "Indent by 8.")
    with repl_in(mem, monkeypatch) as (opened, work):
        wait_until(lambda: "sync" in work.status)
        assert capsys.readouterr().err == ""
        work.report()
        assert "Indent by 4." in capsys.readouterr().err and "sync" not in work.status
        opened.memory.remember("The logo is teal.")
    sync_other()
    assert other.recall("teal")


def test_what_the_model_forgets_in_the_repl_goes_out_before_the_session_ends(mem, laptop, monkeypatch, capsys):
    other, sync_other = laptop
    other.remember("The host is zebrafinch.")
    sync_other()
    with repl_in(mem, monkeypatch) as (opened, work):
        wait_until(lambda: opened.memory.recall("zebrafinch"))
        with locked(mem.home / LOCK_FILE):  # The first sync is over.
            opened.memory.forget("zebrafinch")
        work.resume(opened)
        wait_until(lambda: "sync" in work.status)
        assert sync_other().erased == 1
    assert "Not yet erased on" in capsys.readouterr().err


def test_a_sync_that_hangs_or_fails_does_not_hold_up_the_repl_and_is_told_once(mem, place, monkeypatch, capsys):
    mem("sync")
    mem.set(MEM_SYNC_KEY="wrong")
    with ExitStack() as hanging:
        hanging.enter_context(locked(mem.home / LOCK_FILE))
        with repl_in(mem, monkeypatch) as (_, work):
            hanging.close()
            wait_until(lambda: "sync" in work.status)
    assert capsys.readouterr().err.count("key is wrong") == 1


def test_a_mem_that_the_agents_shell_started_does_not_sync(mem, place, monkeypatch):
    mem.set(**{AGENT_SHELL: "1"})
    mem("sync", code=2)
    with repl_in(mem, monkeypatch):
        pass
    assert not list(place.iterdir())
