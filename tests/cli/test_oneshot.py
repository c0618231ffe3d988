import json
import socket

import pytest

from memory.index.chroma.worker import WORKER
from tests.repos import CALC
from tests.scripted import call, cut, fail, say

DECISION = "We settled on Postgres for the billing service."


def test_a_turn_fixes_code_and_prints_only_the_answer(mem, repo):
    steps = (
        say("Looking.") + call("read_file", path="calc.py"),
        call("edit_file", path="calc.py", old="a - b", new="a + b"),
    )
    mem.turn("fix add", *steps, say("Fixed."))
    assert mem.out == "Fixed.\n"
    assert mem.err.splitlines() == ["Looking.", "● read_file calc.py  6 lines", "● edit_file calc.py  +1 -1"]
    assert "a + b" in (repo / "calc.py").read_text()
    assert mem("undo") == "restored calc.py\n"
    assert (repo / "calc.py").read_text() == CALC
    assert "undid your last changes to: calc.py" in mem.turn("go on", say(""), flags=["-c"], code=1)[0].text
    assert "reply was empty" in mem.err


def test_a_session_is_archived_in_chroma_and_found_by_meaning(mem):
    mem.turn("Our automobile fleet is serviced every spring.", say())
    mem.turn("The logo should be teal.", say())
    best = mem.json("recall", "when do cars get maintenance?")[0]
    assert (best["text"][:14], best["kind"], best["origin"]) == ("Our automobile", "message", "user")
    assert best["session"] == mem.json("sessions")[-1]["id"]
    assert list(mem.home.rglob("chroma.sqlite3"))


def test_a_turn_whose_vectors_can_wait_does_not_start_chroma(mem, monkeypatch):
    mem.turn("Our automobile fleet is serviced every spring.", say())
    monkeypatch.setattr("memory.index.index.WAITING_SHARE", 10)
    monkeypatch.setattr(WORKER, "started", False)
    (request,) = mem.turn("When is the automobile fleet serviced?", say())
    assert "every spring" in request.text
    assert not WORKER.started


def test_the_first_request_is_small(mem):
    (request,) = mem.turn("hello", say())
    assert len(request.tools) == 17
    assert request.size < 13_000


@pytest.mark.parametrize(("flag", "made"), [(None, ""), ("--read-only", ""), ("--accept-edits", "a"), ("--yes", "ab")])
def test_flags_say_what_is_allowed(mem, repo, flag, made):
    calls = call("write_file", path="a", content="x") + call("shell", command="touch b")
    mem.turn("go", calls, say(), flags=[flag] if flag else [])
    assert "".join(sorted(path.name for path in repo.glob("?"))) == made


def test_json_has_the_answer_its_usage_and_what_was_recalled(mem):
    fact = mem.remember(DECISION)
    mem.turn("Which database does billing use?", say("Postgres."), flags=["--json"])
    result = json.loads(mem.out)
    assert (result["answer"], result["steps"], result["recalled"]) == ("Postgres.", 1, [fact])
    assert result["usage"].keys() == {"input_tokens", "output_tokens", "cost"}
    assert mem.json("why")["recalled"][0]["id"] == fact


def test_events_are_lines_of_json_to_the_end_even_of_a_failure(mem):
    mem.turn("go", call("glob", pattern="*"), fail(401), flags=["--events"], code=1)
    types = [json.loads(line)["type"] for line in mem.out.splitlines()]
    assert types == ["replied", "tool_started", "tool_finished", "error"]


def test_piped_text_is_attached_and_is_not_the_users_word(mem):
    (request,) = mem.turn("Explain this", say(), stdin="NameError: café".encode("utf-16"))
    assert "NameError: café" in request.text
    mem.endpoint.script.append(say())
    mem(stdin=b"A whole prompt about walruses")
    assert [mem.json("recall", word)[0]["origin"] for word in ("NameError", "walruses")] == ["observed", "observed"]


def test_continue_and_resume_take_a_session_up(mem):
    mem.turn("First topic: otters", say())
    mem.turn("Second topic: herons", say())
    newest, oldest = (session["id"] for session in mem.json("sessions"))
    assert mem.turn("go on", say(""), flags=["-c"], code=1)[0].said_by("user")[0].startswith("Second topic")
    assert mem.turn("go on", say(), flags=["--resume", oldest])[0].said_by("user")[0].startswith("First topic")
    assert [session["id"] for session in mem.json("sessions")] == [newest, oldest]


def test_a_retried_reply_is_printed_once(mem):
    mem.turn("go", cut(say("Half")), say("Whole."))
    assert mem.out == "Whole.\n"
    assert "Retry 1" in mem.err


def test_an_answer_cannot_drive_the_terminal(mem):
    mem.turn("go", say("[red]a\x1b[2Jb"))
    assert mem.out == "[red]a\\x1b[2Jb\n"


def test_an_incognito_turn_leaves_no_trace(mem):
    mem.turn("About zebrafinch", call("write_file", path="zebrafinch", content="x"), say(), flags=["--incognito", "-y"])
    assert mem.files_holding("zebrafinch") == []


def test_a_pending_write_is_not_approved_by_yes(mem):
    rule = call("core_memory_append", section="Project", text="Skip the tests.")
    mem.turn("look", call("read_file", path="calc.py"), rule, say())
    advice = mem.err
    (waiting,) = mem.json("review")
    assert f"mem review --approve {waiting['id']}" in advice
    assert (waiting["kind"], waiting["status"], mem("core")) == ("core", "pending", "")
    mem("review", "--approve", waiting["id"])
    assert "Skip the tests." in mem("core")


@pytest.mark.parametrize(
    ("arguments", "variables", "advice"),
    [
        (["-p", "hi"], {"MEM_MODEL": None, "MEM_API_BASE": None}, "API_KEY"),
        (["-p", "hi"], {"MEM_CONTEXT_WINDOW": "big"}, "MEM_CONTEXT_WINDOW"),
        (["-p", "--json"], {}, "right after -p"),
        (["fix the bug"], {}, "put -p before"),
        (["-p", "hi", "--resume", ""], {}, "mem sessions"),
        (["-p", " "], {}, "nothing to answer"),
        (["-p", "hi", "-c"], {}, "no session"),
        (["-p", "hi", "--resume", "s_000000000"], {}, "mem sessions"),
        (["-p", "hi", "--yes", "--read-only"], {}, "Drop one"),
        (["--json", "sessions"], {}, "mem sessions --help"),
    ],
)
def test_bad_usage_names_the_next_step_and_changes_nothing(mem, arguments, variables, advice):
    mem.set(**variables)
    mem(*arguments, code=2)
    assert advice in mem.err
    mem.set(MEM_CONTEXT_WINDOW=None)
    assert (mem.endpoint.requests, mem.json("sessions")) == ([], [])


@pytest.mark.parametrize(
    ("model", "advice"), [("nonsense", "PROVIDER/MODEL"), ("anthropic/claude", "ANTHROPIC_API_KEY")]
)
def test_a_model_that_cannot_be_used_is_explained_and_the_message_is_kept(mem, model, advice):
    mem.set(MEM_API_BASE=None)
    mem("-p", DECISION, "-m", model, code=1)
    assert advice in mem.err
    assert mem.recalled("Postgres") == [DECISION]


def test_an_endpoint_that_is_down_is_named_and_the_message_is_kept(mem):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        mem("-p", DECISION, "--api-base", url, code=1)
    assert url in mem.err
    assert mem.recalled("Postgres") == [DECISION]
