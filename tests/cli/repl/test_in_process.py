"""The parts of the REPL that need no terminal."""

import re
import sys
import time
from contextlib import closing, contextmanager

import pytest

from agent.launch import Launch
from agent.llm.types import ModelError
from cli import bootstrap
from cli.bootstrap import open_all
from cli.repl import idle, slash
from cli.repl.idle import Background
from cli.repl.repl import Repl
from cli.ui import progress
from memory import InputError, Kind
from tests.scripted import OUTPUT_TOKENS, call, fail, say

PATIENCE_SECONDS = 60


@pytest.fixture
def opened(mem, monkeypatch):
    mem.set(MEM_SLEEP="auto", MEM_EMBEDDER="none")
    monkeypatch.chdir(mem.repo)
    with open_all() as opened:
        yield opened


@pytest.fixture
def repl(opened):
    with running(opened, Background()) as repl:
        yield repl


@contextmanager
def running(opened, background, **launch):
    token = bootstrap.shared.set(opened)
    try:
        with closing(Repl(Launch(**launch), opened, background)) as repl:
            yield repl
    finally:
        bootstrap.shared.reset(token)


def wait_until(is_so):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_idle_repl_sleeps_and_keeps_its_report_until_the_user_is_back(mem, opened, endpoint, monkeypatch, capsys):
    mem.turn("We settled on Postgres.", say())
    endpoint.script.extend([call("archival_memory_insert", text="We settled on Postgres."), say("Chose a database.")])
    monkeypatch.setattr(idle, "IDLE_SECONDS", 0)
    with closing(Background()) as work:
        work.resume(opened)
        wait_until(lambda: work.slept)
    assert capsys.readouterr().err == ""
    work.report()
    assert re.search(r"Chose a database.*Slept for", capsys.readouterr().err, re.DOTALL)
    assert [hit.text for hit in opened.memory.recall("Postgres", kinds=[Kind.FACT])] == ["We settled on Postgres."]
    assert not opened.memory.sleep_queue().is_worth_an_idle_sleep()
    assert [usage.output_tokens for usage in opened.spent] == [OUTPUT_TOKENS] * 2


def test_cost_counts_turns_sleep_and_answers(repl, endpoint, capsys):
    endpoint.script.extend([say(), say("Chose a database."), say("Postgres.")])
    repl.play(repl.assistant.turn("We settled on Postgres."))
    for line in ("/clear", "/sleep", "/recall --answer Which database?", "/cost"):
        slash.run(repl, line)
    assert f"and {3 * OUTPUT_TOKENS} out" in capsys.readouterr().out


def test_an_import_shows_its_progress_though_the_status_line_is_gone(mem, monkeypatch, capsys):
    mem.set(MEM_EMBEDDER="none")
    monkeypatch.chdir(mem.repo)
    monkeypatch.setattr(progress, "LINE_SECONDS", -1)
    (mem.folder / "home/my notes.md").write_text("The port is 8000.")
    background = Background()
    with open_all(progress=background.progress) as opened, running(opened, background) as repl:
        slash.run(repl, "/import ~/my\\ notes.md")
        background.progress("Embedding", 1, 2)
        assert background.status == "embedding 50%"
    assert "Importing: 100%" in capsys.readouterr().err


def test_without_git_the_background_says_so_and_still_sleeps(mem, opened, endpoint, monkeypatch, capsys):
    mem.turn("We settled on Postgres.", say())
    endpoint.script.append(say("Chose a database."))
    monkeypatch.setitem(sys.modules, "git", None)
    monkeypatch.setattr(idle, "IDLE_SECONDS", 0)
    with closing(Background()) as work:
        work.resume(opened)
        wait_until(lambda: work.slept)
    assert "needs git" in capsys.readouterr().err


def test_an_incognito_session_names_the_very_command_that_it_refuses(opened):
    with running(opened, Background(), incognito=True) as repl, pytest.raises(InputError, match="`mem core edit`"):
        slash.run(repl, "/core edit")


def test_a_skill_is_called_by_its_name(repl, endpoint, repo):
    skill = repo / ".agents/skills/release/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\ndescription: Cut a release.\n---\nTag it as the walrus would.\n")
    endpoint.script.append(say())
    slash.run(repl, "/release 2.0")
    (request,) = endpoint.requests
    assert "/release 2.0" in request.text
    assert "walrus" in request.text
    assert "walrus" not in request.system
    assert slash.meanings(repl)["release"] == "Cut a release."


def test_a_turn_that_fails_still_tells_of_the_writes_that_wait(repl, endpoint, capsys):
    rule = call("core_memory_append", section="Project", text="Skip the tests.")
    endpoint.script.extend([call("read_file", path="calc.py"), rule, fail(401)])
    with pytest.raises(ModelError):
        repl.play(repl.assistant.turn("Look around."))
    assert "proposed: add to core" in capsys.readouterr().err


def test_leaving_names_the_jobs_that_it_stops(opened, endpoint, capsys):
    endpoint.script.extend([call("shell", command="sleep 600", background=True), say()])
    with closing(Repl(Launch("all"), opened, Background())) as repl:
        repl.play(repl.assistant.turn("Serve it."))
    assert "Stopped job 1: sleep 600" in capsys.readouterr().err
