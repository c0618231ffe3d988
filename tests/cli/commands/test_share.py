"""Ann uses the command and Bob the library, each with a clone and a home of their own."""

import os
import shutil
from contextlib import ExitStack, closing
from datetime import datetime

import pytest

from agent.workspace.environment import child_environment
from memory import InputError, MemError, Memory, Origin, Target, Team
from memory.index import DEFAULT_EMBEDDER
from memory.index.download import locate
from memory.types import Role
from tests.postgres import PASSWORD, server_of
from tests.repos import commit, git, new_repo
from tests.scripted import call, say
from tests.teams import COLLECTIONS, TOKEN, ChromaProxy, PostgresProxy, chroma_server, free_port

pytest_plugins = ["tests.postgres"]
on_chroma = pytest.mark.parametrize("proxy", ["chroma"], indirect=True)
on_postgres = pytest.mark.parametrize("proxy", ["postgres"], indirect=True)

FLEET = "Our automobile fleet is serviced every spring."
CARS = "when do cars get maintenance?"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with chroma_server(tmp_path_factory.mktemp("server")) as client:
        yield client


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy machine must not pass for a silent server."""
    for name in ("client.QUICK_SECONDS", "lookup.QUICK_SECONDS", "sharing.QUICK_SECONDS", "sharing.PATIENT_SECONDS"):
        monkeypatch.setattr(f"memory.team.{name}", 60)


@pytest.fixture(params=["chroma", "postgres"])
def proxy(request):
    if request.param == "postgres":
        with closing(PostgresProxy(request.getfixturevalue("postgres"))) as proxy:
            yield proxy
        return
    with closing(ChromaProxy(server := request.getfixturevalue("server"))) as proxy:
        yield proxy
    for collection in server.get(COLLECTIONS).json():
        server.delete(f"{COLLECTIONS}/{collection['name']}")


@pytest.fixture
def ann(mem, repo, proxy):
    git(repo, "config", "user.name", "Ann Lee")
    mem.set(MEM_TEAM_URL=proxy.url, MEM_TEAM_TOKEN=TOKEN)
    return mem


@pytest.fixture
def join(tmp_path, repo, proxy):
    def join(name, folder=None, team=None, **options):
        if folder is None:
            git(tmp_path, "clone", repo, folder := tmp_path / name)
            git(folder, "config", "user.name", name)
        warnings, home, team = [], tmp_path / f"{name}-home", team or Team(proxy.url, TOKEN)
        memory = stack.enter_context(Memory.open(folder, home=home, team=team, warn=warnings.append, **options))
        memory.warnings = warnings
        return memory

    with ExitStack() as stack:
        yield join


@pytest.fixture
def bob(join):
    return join("Bob")


def shared(memory, text, **details):
    return memory.share(memory.remember(text, **details).id).id


def texts(hits):
    return [hit.text for hit in hits]


def test_a_teammate_finds_what_was_shared_and_keeps_none_of_it(ann, bob, join, proxy, tmp_path):
    id = shared(bob, FLEET, files=["calc.py"], at=datetime(2025, 3, 1).astimezone())
    bob.remember("My own car needs new tyres.")
    proxy.requests.clear()

    (hit,) = ann.json("recall", CARS)
    expected = {"id": id, "text": FLEET, "speaker": "Bob", "origin": "observed", "files": ["calc.py"]}
    assert hit | expected == hit
    assert hit["time"].startswith("2025-03-01")
    assert ann.err == ""
    assert not any(word in request for request in proxy.requests for word in ("cars", "maintenance"))
    assert ann.json("show", id) | expected == ann.json("show", id)
    assert texts(bob.recall(CARS)).count(FLEET) == 1
    assert join("Cy", new_repo(tmp_path / "blog")).recall(CARS) == []

    calls = call("archival_memory_search", query="car service"), call("memory_read", id=id), say("In spring.")
    requests = ann.turn("When is the automobile fleet serviced?", *calls)
    assert [str(request.body).count(FLEET) for request in requests] == [1, 2, 3]
    assert not ann.files_holding("every spring")
    assert not ann.files_holding(TOKEN)


def test_teammates_facts_are_filtered_and_ranked_like_ones_own(bob, join, proxy):
    cy = join("Cy")
    shared(cy, FLEET, files=["calc.py"], at=datetime(2025, 3, 1).astimezone())
    shared(cy, steps := "To release, run `make dist` and upload the wheel.", kind="procedure")
    shared(cy, coffee := "The coffee machine is descaled on Mondays.")
    bob.remember(coffee.upper())
    bob.remember(tyres := "My own car needs new tyres.")

    assert texts(bob.recall("When is the automobile fleet serviced?"))[:2] == [FLEET, tyres]
    assert texts(bob.recall("Does my car need tyres?"))[:2] == [tyres, FLEET]
    assert [hit.origin for hit in bob.recall("coffee") if hit.text.lower() == coffee.lower()] == ["user"]
    assert texts(bob.recall("How do I release the wheel?", auto=True)) == [steps]
    assert bob.recall("Why is the parser quadratic?", auto=True) == []
    assert texts(bob.recall(CARS, kinds=["procedure"])) == [steps]
    assert texts(bob.recall(CARS, file="calc.py")) == [FLEET]
    assert texts(bob.recall(CARS, as_of=datetime(2025, 4, 1).astimezone())) == [FLEET]
    assert FLEET not in texts(bob.recall(CARS, since=datetime(2025, 4, 1).astimezone()))
    proxy.requests.clear()
    assert bob.recall("fleet", mode="keyword") == bob.recall("fleet", kinds=["message"]) == []
    assert proxy.requests == bob.warnings == []


def test_whatever_ends_or_erases_a_fact_deletes_its_copy(bob, proxy):
    def drawn_from_a_session():
        with closing(bob.journal()) as journal:
            journal.add(Role.USER, "The logo is teal.", Origin.USER)
            batch = bob.batch(journal.evidence())
            batch.save("The logo is teal.")
            bob.share(batch.commit()[0].id)
        return journal.id

    def replace_as_a_model(id):
        batch = bob.batch()
        batch.save("The port is 7000.", replaces=id)
        batch.commit()
        bob.embed()

    shared(bob, FLEET)
    session = drawn_from_a_session()
    assert bob.forget(session).withdrawn
    for end in (
        bob.withdraw,
        bob.retire,
        bob.forget,
        lambda _: bob.forget("8000"),
        lambda id: bob.remember("The port is 9000.", replaces=id),
        replace_as_a_model,
    ):
        id = shared(bob, "The port is 8000.")
        assert proxy.texts() == [FLEET, "The port is 8000."]
        end(id)
        assert proxy.texts() == [FLEET]
    assert "`mem share m_" in bob.warnings[-1]
    assert bob.forget(Target(everything=True)).verified
    assert proxy.texts() == []


def test_a_forget_that_misses_the_server_is_unverified_and_finished_later(ann, proxy):
    first, second = ann.remember(FLEET), ann.remember("The door code is walrus.")
    assert FLEET in ann("share", first)
    ann("share", second)
    assert "with the team's copy" in ann("forget", first, "--dry-run")

    proxy.answer = 503, b"<html>"
    receipt = ann.json("forget", first, "--yes", code=1)
    assert (receipt["verified"], receipt["still_shared"]) == (False, [first])
    assert f"{proxy.address} can't be used" in ann.err
    assert "Still on the team's server" in ann("forget", "walrus", "--yes", code=1)
    assert not ann.files_holding("walrus")
    ann.set(MEM_MODEL=None, MEM_API_BASE=None)
    assert [check["name"] for check in ann.json("doctor", code=1) if not check["is_ok"]] == ["team", "shared copies"]
    assert len(proxy.texts()) == 2

    proxy.answer = None
    assert ann.recalled(CARS) == proxy.texts() == []
    assert "0 shared" in ann("doctor")


def test_a_copy_is_deleted_from_where_it_went_but_no_other_server_gets_the_token(ann, proxy):
    ann("share", id := ann.remember(FLEET))
    assert not ann.files_holding(TOKEN)
    ann.set(MEM_TEAM_URL=f"http://127.0.0.1:{free_port()}", MEM_TEAM_TOKEN="the-next-teams")
    ann("share", "--withdraw", id, code=1)
    assert proxy.address in ann.err
    assert "sent no token" in ann.err
    assert "the-next-teams" not in str(proxy.requests)
    ann.set(MEM_TEAM_URL=proxy.url, MEM_TEAM_TOKEN=TOKEN)
    assert ann.json("share", "--withdraw", id) == {"withdrawn": id}
    assert ann.recalled(CARS) == [FLEET]


def test_a_silent_server_is_waited_for_once(ann, proxy, monkeypatch):
    ann.remember(FLEET)
    proxy.answer = "nothing"
    with monkeypatch.context() as patch:
        for module in ("client", "lookup"):
            patch.setattr(f"memory.team.{module}.QUICK_SECONDS", 0.5)
        for expected in ("no answer in", "failed a moment ago"):
            proxy.requests.clear()
            assert ann("recall", "-", stdin=b"cars\nfleet\n").count(FLEET) == 2
            assert len(ann.err.splitlines()) == 1 and expected in ann.err
    assert proxy.requests == []
    monkeypatch.setattr("memory.team.client.REST_SECONDS", 0)
    proxy.answer = None
    ann("recall", CARS)
    assert ann.err == ""


@on_postgres
def test_no_search_waits_again_for_a_server_that_froze_and_its_return_is_noticed(bob, join, proxy, monkeypatch):
    shared(join("Cy"), FLEET)
    monkeypatch.setattr("memory.team.client.REST_SECONDS", 0)
    proxy.answer = "login only"
    with monkeypatch.context() as patch:
        patch.setattr("memory.team.client.QUICK_SECONDS", 0.3)
        assert bob.recall(CARS) == []
    proxy.requests.clear()
    assert bob.recall(CARS) == bob.recall(CARS) == []
    assert len(proxy.requests) <= 1 and len(bob.warnings) == 1

    proxy.answer = None
    proxy.closed.set()
    monkeypatch.setattr("memory.team.client.GRACE_SECONDS", 60)
    assert FLEET in texts(bob.recall(CARS) + bob.recall(CARS))


@on_postgres
def test_a_password_is_never_shown_and_does_not_reach_the_agents_commands(ann, proxy):
    assert proxy.address in ann("config")
    assert ann.json("config")["team_url"] == ann("config", "get", "team_url").strip() == proxy.address
    assert "MEM_TEAM_URL" not in child_environment()
    ann.set(MEM_TEAM_URL=proxy.url.replace(PASSWORD, "hunter2"))
    assert "hunter2" not in ann("recall", CARS) + ann.err
    assert "password authentication failed" in ann.err
    ann.set(MEM_TEAM_URL=proxy.url.replace(PASSWORD, "hunter2/x"))
    assert "hunter2" not in ann("recall", CARS, code=2) + ann.err
    assert "percent-encoded" in ann.err


@on_postgres
def test_an_account_that_may_only_read_goes_on_reading_after_a_refusal(bob, join, proxy, pytestconfig):
    shared(bob, FLEET)
    cy = join("Cy", team=Team(server_of(pytestconfig).new_account(proxy.upstream, "SELECT ON mem_facts")))
    with pytest.raises(MemError, match="GRANT SELECT, INSERT"):
        shared(cy, "The port is 8000.")
    assert FLEET in texts(cy.recall(CARS))
    assert cy.forget("8000").verified and cy.warnings == []


@on_chroma
def test_a_server_that_cannot_be_used_costs_one_warning_that_says_why(join, proxy):
    refused, absent = Team(proxy.url, "a-wrong-token"), Team(f"http://127.0.0.1:{free_port()}")
    for name, team, answer, reason in (
        ("Cy", refused, None, "HTTP 401; check MEM_TEAM_TOKEN"),
        ("Di", refused, (200, b"<html>Sign in"), "does not answer as a Chroma server does"),
        ("Ed", absent, None, "no connection"),
    ):
        proxy.answer, memory = answer, join(name, team=team)
        memory.remember(FLEET)
        assert texts(memory.recall(CARS)) == texts(memory.recall("fleet")) == [FLEET]
        (warning,) = memory.warnings
        assert reason in warning
        assert "a-wrong-token" not in warning + repr(team)


@on_chroma
def test_a_malformed_record_is_named_and_skipped(bob, join, server):
    shared(join("Cy"), FLEET)
    sound = {"kind": "fact", "author": "Eve", "time": "2025-01-01T00:00:00Z", "origin": "user"}
    faults = [{"kind": "core"}, {"author": 7}, {"time": "soon"}, {"time": "0001-01-01T00:00+12:00"}, {"files": "[1]"}]
    rows = [(f"m_00000000{n}", "Cars.", sound | fault) for n, fault in enumerate(faults)]
    rows += [("m_111111111", None, sound), ("m_222222222", "Cars.", None), ("plain", "Cars.", sound)]
    ids, documents, metadatas = zip(*rows, ("m_333333333", "Vans too.", sound), strict=True)
    added = {"ids": ids, "documents": documents, "metadatas": metadatas, "embeddings": [[0.05] * 384] * len(ids)}
    server.post(f"{COLLECTIONS}/{server.get(COLLECTIONS).json()[0]['id']}/add", json=added).raise_for_status()

    for _ in range(2):
        assert {(hit.text, hit.origin) for hit in bob.recall(CARS)} == {(FLEET, "observed"), ("Vans too.", "observed")}
    assert sorted(warning.split("'")[2] for warning in bob.warnings) == sorted(ids[:-1])


def test_another_embedder_is_told_and_gets_no_results(bob, join, tmp_path):
    (folder := tmp_path / "other-model").mkdir()
    for file in locate(DEFAULT_EMBEDDER, None):
        shutil.copy(file, folder / file.name)
    cy, di = join("Cy", embedder=str(folder)), join("Di", embedder="none")
    cy.withdraw(shared(cy, "An empty collection belongs to no embedder."))
    shared(bob, FLEET)
    assert FLEET not in texts(cy.recall(CARS) + di.recall(CARS))
    assert DEFAULT_EMBEDDER in cy.warnings[0]
    assert "no embedder" in di.warnings[0]
    for memory in (cy, di):
        with pytest.raises(MemError, match="MEM_EMBEDDER"):
            shared(memory, "The port is 8000.")


@on_chroma
def test_a_shallow_clone_is_told_to_name_its_repository(bob, join, repo, proxy, tmp_path):
    shared(bob, FLEET)
    root = git(repo, "rev-parse", "HEAD").strip()
    commit(repo, "Go on")
    git(tmp_path, "clone", "--depth=1", repo.as_uri(), shallow := tmp_path / "shallow")
    cy = join("Cy", shallow)
    assert cy.recall(CARS) == []
    assert "team_repo" in cy.warnings[0]
    with pytest.raises(InputError, match="team_repo"):
        shared(cy, "The port is 8000.")
    assert texts(join("Di", shallow, Team(proxy.url, TOKEN, root)).recall(CARS)) == [FLEET]


@on_chroma
def test_only_the_user_shares_and_only_what_holds(ann, repo, proxy):
    ann.set(MEM_EMBEDDER="none")
    ended, stale = ann.remember(FLEET), ann.remember("`add` subtracts.", "--file", "calc.py::add")
    ann("retire", ended)
    (repo / "calc.py").write_text("")
    for arguments, variables, reason in (
        ([ended], {}, "superseded"),
        ([stale], {}, "stale"),
        (["m_000000000"], {}, "No memory"),
        (["--withdraw", stale], {}, "not shared"),
        ([stale], {"MEM_AGENT_SHELL": "1"}, "Only the user"),
        ([stale], {"MEM_TEAM_URL": None}, "No team"),
        ([stale], {"MEM_TEAM_URL": "127.0.0.1:8000"}, "team_url"),
        ([stale], {"MEM_TEAM_URL": "http://ann:hunter2@127.0.0.1"}, "no password"),
        ([stale], {"MEM_TEAM_TOKEN": "hunter2\nX: y"}, "MEM_TEAM_TOKEN"),
    ):
        before = {name: os.environ.get(name) for name in variables}
        ann.set(**variables)
        ann("share", *arguments, code=2)
        assert reason in ann.err
        assert "hunter2" not in ann.err
        ann.set(**before)
    assert TOKEN not in ann("config")
    assert proxy.requests == []
