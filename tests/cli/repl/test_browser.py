"""`/memory`, with the keys that the user presses given in advance."""

from contextlib import closing

import pytest

from agent.launch import Launch
from cli.bootstrap import open_all
from cli.repl import browser
from cli.repl.idle import Background
from cli.repl.repl import Repl
from cli.ui import keyboard
from memory.sync import keys
from tests.cli.commands.test_sync import on_laptop
from tests.hosts import FakeHost


@pytest.fixture
def press(mem, monkeypatch, capsys):
    """Press a key on the first row, and leave. Gives all that was shown."""
    mem.set(MEM_EMBEDDER="none")
    monkeypatch.setattr(keyboard, "confirm", lambda _: True)

    def press(key, *, incognito=False):
        choices = iter([(0, key), None])
        monkeypatch.setattr(browser, "pick", lambda _, __, message: print(message) or next(choices))
        with open_all() as opened, closing(Repl(Launch(incognito=incognito), opened, Background())) as repl:
            browser.browse(repl)
        return "".join(capsys.readouterr())

    return press


def test_a_forget_syncs_and_names_every_copy_that_is_left(mem, press, monkeypatch):
    monkeypatch.setattr(keys, "SCRYPT_COST", 16)
    (mem.folder / "place").mkdir()
    mem.set(MEM_SYNC_URL=mem.folder / "place", MEM_SYNC_KEY="correct horse")
    mem("remember", "--core", "Feed the walrus every single morning.")
    FakeHost(mem).start()
    mem("sync")
    on_laptop(mem, mem.repo, "sync")
    backup = next(mem.home.glob("repos/*/core.md")).with_name("mine.txt")
    backup.write_text(mem("core"))
    shown = press("f")
    assert all(text in shown for text in ("/s1.jsonl", str(backup), "Not yet erased on", "not verified"))
    on_laptop(mem, mem.repo, "sync")
    assert "walrus" not in on_laptop(mem, mem.repo, "core")


def test_an_incognito_session_can_forget_but_changes_nothing_else(mem, press):
    mem.remember("The host is zebrafinch.")
    shown = press("r", incognito=True)
    assert "incognito" in shown and "mem review" not in shown and len(mem.json("list")) == 1
    assert "Verified" in press("f", incognito=True) and not mem.files_holding("zebrafinch")


def test_editing_a_stale_fact_ties_it_to_the_code_as_it_is_now(mem, press, monkeypatch):
    mem.remember("add subtracts.", "--file", "calc.py::add")
    (mem.repo / "calc.py").write_text("def add(a, b):\n    return a + b\n")
    monkeypatch.setattr(browser, "prompt", lambda *_, **__: "add adds.")
    press("e")
    (hit,) = mem.json("list")
    assert mem.json("show", hit["id"])["citations"] == [{"path": "calc.py", "symbol": "add", "holds": True}]
