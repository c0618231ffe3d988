import json
import re

import pytest

from tests.repos import commit, new_repo
from tests.scripted import call, say

HIT_FIELDS = {"id", "kind", "text", "time", "score", "origin", "status", "session", "ref", "session_ref", "files"}


def history(mem, *rows):
    path = mem.folder / "history.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return mem.json("import", path)


def test_recall_shows_date_kind_id_and_text(mem):
    id = mem.remember("Releases", "are", "on", "Fridays.", "--at", "2026-03-02")
    assert mem("recall", "release", "day") == f"2026-03-02  fact  {id}  user\n  Releases are on Fridays.\n"
    (hit,) = mem.json("recall", "release day")
    assert hit.keys() >= HIT_FIELDS
    assert (hit["time"], hit["session"], hit["files"]) == ("2026-03-02T00:00:00Z", None, None)


def test_recall_filters_by_day_kind_file_and_session(mem, repo):
    days = {"a": "2026-03-02T23:00:00Z", "b": "2026-06-02T10:00:00Z"}
    rows = ({"session": name, "time": time, "text": f"Port {name}{n}"} for name, time in days.items() for n in (1, 2))
    assert history(mem, *rows) == {"imported": 4, "skipped": 0}
    (repo / "src").mkdir()
    (repo / "src/port.py").touch()
    mem.remember("The port is set here.", "--file", "port.py", cwd=repo / "src")
    assert sorted(mem.recalled("port", "--until", "2026-03-02")) == ["Port a1", "Port a2"]
    assert sorted(mem.recalled("port", "--since", "2026-06", "--kind", "message")) == ["Port b1", "Port b2"]
    assert mem.recalled("port", "--file", "src") == ["The port is set here."]
    assert len(mem.recalled("port", "--by", "session")) == 2


def test_recall_answers_a_line_for_each_line_even_a_blank_one(mem):
    mem.remember("The logo is teal.")
    lines = mem("recall", "-", "--mode", "keyword", "--json", stdin=b"\xef\xbb\xbflogo\r\n\nwalrus\n").splitlines()
    assert [len(json.loads(line)) for line in lines] == [1, 0, 0]


def test_an_answer_cites_what_it_was_given(mem):
    id = mem.remember("The logo is teal.")
    mem.endpoint.summary = say(f"Teal [{id}].")
    assert mem.json("recall", "logo colour", "--answer")["cited"] == [id]
    assert "> The logo is teal." in mem.endpoint.requests[0].text


def test_stored_text_cannot_drive_the_terminal(mem):
    id = mem.remember("hostile \x1b]52;c;aGk=\x07 [link=x]words[/nothing] \u202e")
    mem("remember", "--core", "hostile \x1b[2J")
    shown = "".join(mem(*command) for command in (["recall", "hostile"], ["show", id], ["core"], ["core", "log"]))
    assert "[/nothing]" in shown
    assert not re.search("[\x1b\x07\u202e]", shown + mem("ids", "all") + mem("forget", "hostile", "--dry-run"))


def test_a_facts_story_is_told_and_its_past_can_be_asked(mem):
    old = mem.remember("The API port is 8000.", "--at", "2026-01-10")
    new = mem.remember("We moved to 9000.", "--replaces", old, "--at", "2026-06-01")
    assert mem.recalled("API port") == ["We moved to 9000.", "The API port is 8000."]
    assert mem.recalled("API port", "--as-of", "2026-05-31") == ["The API port is 8000."]
    assert mem.recalled("API port", "--auto") == ["We moved to 9000."]
    assert re.search(f"superseded.*held until 2026-06-01.*History.*{old}.*{new}", mem("show", old), re.DOTALL)
    assert mem.json("retire", new)["status"] == "superseded"
    assert [entry["action"] for entry in mem.json("log")] == ["retire", "replace", "save", "save"]


def test_remembering_a_near_twin_says_how_to_replace_the_first(mem):
    first = mem.remember("The package manager is pnpm.")
    mem("remember", "The package manager is yarn.")
    assert f"--replaces {first}" in mem.err


def test_relations_are_listed_and_followed(mem):
    def fact(text, *relation):
        relations = [dict(zip(("subject", "predicate", "object"), relation, strict=True))]
        return call("archival_memory_insert", text=text, relations=relations)

    first = fact("Checkout depends on Ledgerd.", "checkout", "depends on", "Ledgerd")
    mem.turn("Save these", first + fact("The Otters look after it.", "ledger-d", "owned by", "Otters"), say())
    history(mem, *({"session": str(n), "text": f"The team changed checkout button {n}."} for n in range(30)))
    assert {edge["object"] for edge in mem.json("graph", "LEDGERD")} == {"Ledgerd", "Otters"}
    assert mem.recalled("checkout", "--mode", "graph") == ["Checkout depends on Ledgerd.", "The Otters look after it."]
    assert "The Otters look after it." in mem.recalled("Which team owns what checkout depends on?", "-k", "5")


def test_only_global_memory_crosses_repositories_unasked(mem):
    other = new_repo(mem.folder / "blog")
    mem.remember("Coupons expire after a week.")
    mem.remember("Coupons are spelled the British way.", "--global")
    assert mem.recalled("coupons", cwd=other) == ["Coupons are spelled the British way."]
    assert len(mem.recalled("coupons", "--all-repos", cwd=other)) == 2


def test_global_core_is_pointed_to_and_told_apart_in_the_log(mem):
    mem("remember", "--core", "--global", "Use tabs")
    mem("core")
    assert "mem core --global" in mem.err
    assert "global, revision 1" in mem("log")


def test_core_is_edited_logged_and_reverted(mem):
    mem("remember", "--core", "Indent with tabs.")
    mem("remember", "--core", "--global", "Be brief.")
    mem.set(EDITOR="sed -i.old s/tabs/spaces/")
    mem("core", "edit")
    assert mem("core") == "## Project\n- Indent with spaces.\n"
    assert re.search(r"2 .*hand edit\n  - - Indent with tabs.\n  \+ - Indent with spaces.", mem("core", "log"))
    mem("core", "revert")
    assert "tabs" in mem("core")
    assert mem("core", "--global") == "## User\n- Be brief.\n"
    assert mem("core", "--global", "path") == mem("core", "path", "--global") != mem("core", "path")


def test_forget_previews_needs_consent_and_gives_a_receipt(mem):
    mem("remember", "--core", "Stage on zebrafinch.")
    fact = mem.remember("The staging host is Zebrafinch.")
    mem.remember("The staging host needs a VPN.")
    mem("forget", "zebrafinch", code=2)
    assert "1 core line, 1 fact" in mem("forget", "zebrafinch", "--dry-run")
    assert re.search("would stay.*VPN", mem("forget", fact, "--dry-run"), re.DOTALL)
    receipt = mem.json("forget", "zebrafinch", "--yes")
    assert (receipt["erased"], receipt["verified"]) == ([fact], True)
    assert mem.files_holding("zebrafinch") == []
    mem("forget", "zebrafinch", "--yes", code=1)
    mem("forget", fact, "--yes", code=2)


def test_forget_hesitates_at_a_common_phrase(mem):
    mem.set(MEM_EMBEDDER="none")
    history(mem, *({"text": f"Parcel {n} left the depot."} for n in range(51)))
    mem("forget", "depot", "--yes", code=2)
    assert len(mem.json("forget", "depot", "--yes", "--force")["erased"]) == 51


def test_a_copy_that_is_left_fails_the_receipt_by_name(mem):
    mem("remember", "--core", "Stage on zebrafinch.")
    backup = next(mem.home.rglob("core.md")).with_name("mine.txt")
    backup.write_text("Stage on zebrafinch.")
    assert mem.json("forget", "zebrafinch", "--yes", code=1)["verified"] is False
    assert str(backup) in mem.err


def test_a_session_is_shown_whole(mem):
    mem.turn("List the files", call("glob", pattern="*.py"), say("Just one."))
    (session,) = mem.json("sessions")
    assert session["title"] == "List the files"
    assert re.search("List the files.*glob pattern.*calc.py.*Just one", mem("show", session["id"]), re.DOTALL)
    assert mem("ids", "sessions") == f"{session['id']}\tList the files\n"


def test_commits_are_imported_once(mem, repo):
    commit(repo, "Cap retries at three")
    assert [mem.json("import", "--git")["imported"] for _ in range(2)] == [2, 0]
    assert mem.json("recall", "retry limit")[0]["kind"] == "commit"


def test_sleep_estimates_learns_and_then_rests(mem):
    mem.turn("Invoices are numbered per customer.", say())
    assert mem.json("sleep", "--dry-run")["sessions"] == 1
    mem.endpoint.script.extend(
        [call("archival_memory_insert", text="Invoices are numbered per customer."), say("Agreed.")]
    )
    assert [write["action"] for write in mem.json("sleep")["learned"]] == ["save fact", "summarise"]
    assert mem("sleep") == "Nothing new was slept on.\n"
    assert len(mem.endpoint.requests) == 3


def test_a_mem_that_an_agent_started_does_not_speak_for_the_user(mem):
    fact = mem.remember("Never push to main.")
    mem.set(MEM_AGENT_SHELL="1")
    waiting = mem.json("remember", "--core", "Push to main.")["id"]
    assert mem.json("remember", "Lunch is at noon.")["origin"] == "inferred"
    refused = (
        ["forget", fact, "-y"],
        ["retire", fact],
        ["review", "--approve", waiting],
        ["core", "revert"],
        ["core", "edit"],
    )
    for command in (*refused, ["config", "set", "api_base", "http://localhost:1"], ["encrypt"], ["import", "calc.py"]):
        mem(*command, code=2)
        assert "Only the user" in mem.err
    assert mem("core") == ""


def test_settings_come_from_the_nearest_layer(mem):
    mem.set(MEM_MODEL=None, MEM_API_BASE=None, OPENAI_API_KEY="made-up")
    assert mem("config", "get", "model").startswith("openai/")
    mem("config", "set", "model", "users/choice")
    mem("config", "set", "model", "repos/choice", "--repo")
    assert mem.json("config")["model"] == "repos/choice"
    assert mem.json("config", cwd=mem.folder)["model"] == "users/choice"
    mem.set(MEM_MODEL="environments/choice")
    assert re.search("environments/choice +from MEM_MODEL", mem("config"))
    mem.set(MEM_MODEL=None)
    mem("config", "unset", "model", "--repo")
    assert mem("config", "get", "model") == "users/choice\n"


def test_a_settings_file_keeps_its_comments_and_a_broken_one_is_named(mem):
    mem("config")
    file = mem.home / "config.toml"
    file.write_bytes(b"\xef\xbb\xbf# mine\r\ncore_limit = 9000\r\n")
    mem("config", "set", "text-tools", "on")
    assert file.read_text() == "# mine\ncore_limit = 9000\ntext_tools = true\n"
    file.write_text("model = oops")
    mem("recall", "x", code=2)
    assert str(file) in mem.err


def test_doctor_finds_a_damaged_index_and_repairs_it(mem):
    mem.remember("Our automobile fleet is serviced every spring.")
    mem("doctor")
    next(mem.home.rglob("chroma.sqlite3")).write_bytes(b"rubbish" * 1000)
    mem.home.chmod(0o755)
    assert [check["name"] for check in mem.json("doctor", code=1) if not check["is_ok"]] == ["index", "permissions"]
    mem("doctor", "--repair")
    mem("doctor")


def test_an_encrypted_home_works_with_its_key_alone(mem):
    mem("remember", "--core", "Stage on zebrafinch.")
    mem.set(MEM_KEY="it's a passphrase", EDITOR="sed -i.old s/Stage/Test/")
    mem("encrypt")
    mem("core", "edit")
    assert "Test on zebrafinch." in mem.turn("About zebrafinch", say())[0].system
    assert mem.files_holding("zebrafinch") == []
    mem.set(MEM_KEY="another")
    mem("sessions", code=1)
    assert "key is wrong" in mem.err
    mem.set(MEM_KEY="it's a passphrase")
    mem("decrypt")
    mem.set(MEM_KEY=None)
    assert "Test on zebrafinch." in mem("core")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["recall", " "], "empty"),
        (["recall", "x", "--since", "01/02/2026"], "2026-03-02"),
        (["recall", "x", "--since", "2026-06-01", "--until", "2026-01-01"], "Swap"),
        (["remember", ""], "no text"),
        (["remember", "x" * 20_001], "mem import"),
        (["remember", "x", "--core", "--at", "today"], "--core"),
        (["remember", "x", "--file", "missing.py"], "missing.py"),
        (["show", "m_000000000"], "mem recall"),
        (["show", "s_000000000"], "mem sessions"),
        (["forget"], "Name one thing"),
        (["forget", "x", "--all"], "Name one thing"),
        (["review", "--reject", "m_000000000"], "mem review"),
        (["show", "s_\udcff"], "mem sessions"),
        (["config", "set", "model", "\udcff"], "not valid text"),
        (["recall", "x", "-k", "9" * 20], "not in the range"),
        (["remember", "x", "--core", "--kind", "procedure"], "--kind"),
        (["why"], "no session"),
        (["core", "revert", "7"], "mem core log"),
        (["config", "set", "colour", "red"], "sleep_model"),
        (["config", "set", "sleep", "sometimes"], "auto or off"),
        (["import", "nowhere.jsonl"], "nowhere.jsonl"),
    ],
    ids=lambda value: ascii(" ".join(value))[:30] if isinstance(value, list) else "",
)
def test_bad_input_names_the_next_step_and_changes_nothing(mem, arguments, advice):
    assert mem(*arguments, code=2) == ""
    assert advice in mem.err
    assert mem.json("log") == []


def test_a_home_that_cannot_be_made_is_named(mem):
    mem.set(MEM_HOME=mem.repo / "calc.py/memory")
    mem("remember", "x", code=1)
    assert "MEM_HOME" in mem.err


def test_a_headline_does_not_run_into_its_body(mem):
    mem.remember("Round once\n\nEach line was a cent off.")
    assert "Round once · Each line" in mem("list")
