import pytest

from tests.repos import commit, git
from tests.scripted import call, say


@pytest.fixture(autouse=True)
def no_embedder(mem):
    mem.set(MEM_EMBEDDER="none")


def kind_and_code(mem, id):
    story = mem.json("show", id)
    assert story["status"] == "current"
    return story["kind"], {(cited["path"], cited["symbol"]) for cited in story["citations"]}


def test_a_correction_keeps_the_kind_and_cites_the_code_that_still_exists(mem, repo):
    (repo / "old.txt").write_text("Soon gone.")
    cited = ("--file", "calc.py::add", "--file", "calc.py::double", "--file", "old.txt")
    old = mem.remember("To subtract, call add.", "--kind", "procedure", *cited)
    (repo / "old.txt").unlink()
    (repo / "calc.py").write_text("def add(a, b):\n    return a + b\n")
    new = mem.remember("To add, call add.", "--replaces", old)
    assert kind_and_code(mem, new) == ("procedure", {("calc.py", "add"), ("calc.py", None)})


def test_a_correction_follows_a_file_that_moved(mem, repo):
    old = mem.remember("add subtracts.", "--file", "calc.py::add")
    git(repo, "mv", "calc.py", "sums.py")
    commit(repo, "Rename")
    assert kind_and_code(mem, mem.remember("add is broken.", "--replaces", old)) == ("fact", {("sums.py", "add")})


def test_a_kind_and_files_that_are_given_win(mem):
    old = mem.remember("To subtract, call add.", "--kind", "procedure", "--file", "calc.py::add")
    new = mem.remember("double doubles.", "--replaces", old, "--kind", "fact", "--file", "calc.py::double")
    assert kind_and_code(mem, new) == ("fact", {("calc.py", "double")})


def test_a_global_fact_stays_global(mem):
    mem.remember("I use Emacs.", "--replaces", mem.remember("I use Vim.", "--global"))
    assert [hit["text"] for hit in mem.json("list", cwd=mem.folder / "home")] == ["I use Emacs."]


def test_a_proposal_is_corrected_as_a_fact_is(mem):
    proposal = call("archival_memory_insert", text="To subtract, call add.", kind="procedure", files=["calc.py::add"])
    mem.turn("Look around.", call("read_file", path="calc.py"), proposal, say())
    (waiting,) = mem.json("review")
    new = mem.remember("To add, call add.", "--replaces", waiting["id"])
    assert kind_and_code(mem, new) == ("procedure", {("calc.py", "add")}) and not mem.json("review")


def test_a_message_is_corrected_by_a_fact(mem):
    mem.turn("The port is 8000.", say())
    said = mem.json("recall", "port")[0]["id"]
    assert kind_and_code(mem, mem.remember("The port is 9000.", "--replaces", said)) == ("fact", set())
