"""Decisions come with the code that they are about, and nothing else does."""

import json

import pytest

from memory import InputError, Kind
from tests.memory.living import open_memory, talking
from tests.repos import CALC, commit, git

CAPPED = CALC.replace("a * 2", "min(a * 2, 4096)")
REASON = "Cap it at 4096\n\nThe walrus ledger overflows above that, so do not lift the cap."
ADD, DOUBLE = range(1, 3), range(5, 7)
MANY = "".join(f"\n\ndef step_{number}(a):\n    return a + {number}\n" for number in range(100))
REFUNDS = (
    "Refunds for annual plans come out too high.",
    "I propose that refund_for pays back whole months.",
    "No, annual refunds are prorated by day, and they must round down to the cent.",
    "Annual refunds are now prorated by day and round down to the cent.",
)


@pytest.fixture
def memory(repo, home):
    with open_memory(repo, home) as opened:
        yield opened


def change(memory, message, text, path="calc.py"):
    (memory.place.root / path).write_text(text)
    commit(memory.place.root, message)
    memory.import_commits()


def chat(memory, month, *texts):
    path = memory.place.root.parent / f"{month}.jsonl"
    rows = (
        {"session": f"s{month}", "time": f"2025-{month:02}-01T00:{n:02}:00Z", "role": role, "text": text}
        for n, (role, text) in enumerate(zip(("user", "assistant") * len(texts), texts, strict=False))
    )
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    memory.import_paths([path])


def brought(memory, lines=None, path="calc.py", **options):
    return "\n".join(hit.text for hit in memory.about_code({path: lines}, **options))


def test_a_commit_with_a_reason_comes_only_with_the_symbol_that_it_changed(memory):
    change(memory, REASON, CAPPED)
    change(memory, "Fix add\n\nSigned-off-by: Ann Other Person <ann@example.com>", CAPPED.replace("a - b", "a + b"))
    assert brought(memory) == brought(memory, DOUBLE) == REASON
    assert brought(memory, ADD) == ""


def test_the_commit_that_undid_a_decision_comes_with_it_across_a_rename(memory):
    change(memory, REASON, CAPPED)
    git(memory.place.root, "mv", "calc.py", "sums.py")
    change(memory, "Rename", CAPPED, "sums.py")
    change(memory, "Simplify", CALC, "sums.py")
    assert brought(memory, path="sums.py") == f"Simplify\n{REASON}"


def test_the_reason_for_a_sweeping_commit_is_not_about_each_symbol(memory):
    change(memory, "Add steps", CALC + MANY)
    change(
        memory, "Swap the operands\n\nThe linter must be quiet in the whole tree.", CALC + MANY.replace("a +", "1 +")
    )
    assert brought(memory, range(9, 11)) == ""


def test_a_long_file_brings_a_firm_decision_unless_the_task_names_another_symbol(memory):
    change(memory, "Add steps", CALC + MANY)
    change(memory, REASON, CAPPED + MANY)
    assert brought(memory, task="Big orders come out too small") == REASON
    assert brought(memory, task="Rename step_12") == ""


def test_a_language_with_no_parser_is_read_by_its_indentation(memory):
    ruby = "def add(a)\n  a\nend\n\ndef double(a)\n  a * 2\nend\n"
    change(memory, "Port", ruby, "calc.rb")
    change(memory, REASON, ruby.replace("a * 2", "[a * 2, 4096].min"), "calc.rb")
    assert (brought(memory, DOUBLE, "calc.rb"), brought(memory, ADD, "calc.rb")) == (REASON, "")


def test_a_commit_that_git_has_lost_does_not_hide_the_others(memory):
    change(memory, REASON, CAPPED)
    change(memory, "Try\n\nThis one is dropped again, and then pruned.", CALC)
    for command in ("reset --hard HEAD~", "reflog expire --expire=now --all", "prune"):
        git(memory.place.root, *command.split())
    assert brought(memory) == REASON


def test_a_discussion_brings_its_ruling_and_its_amendment_but_no_rejected_proposal(memory):
    change(memory, "Add refunds", "def refund_for(plan):\n    return plan\n")
    chat(memory, 1, *REFUNDS, "Now make the logo in the page header larger.", "The header logo is 64 pixels wide.")
    chat(memory, 2, "Annual refunds no longer round down: they must round up to the cent.", "Noted.")
    chat(memory, 3, "The deploy script must never run on Fridays.", "Noted.")
    text = brought(memory)
    assert text.index("must round up") < text.index("must round down")
    assert not any(word in text for word in ("whole months", "logo", "Fridays"))


def test_questions_about_a_symbol_are_no_decision(memory):
    change(memory, "Add refunds", "def refund_for(plan):\n    return plan\n")
    chat(memory, 1, "What does refund_for return?", "It returns the plan.", "Thanks. Is it fast?", "Yes.")
    assert brought(memory) == ""


def test_a_decision_in_another_language_comes_too(memory):
    change(memory, "Add refunds", "def refund_for(plan):\n    return plan\n")
    chat(memory, 1, "refund_for zahlt zu viel.", "Soll ich ganze Monate erstatten?", "Nein, refund_for rundet ab.")
    assert "rundet ab" in brought(memory)


def test_a_common_name_counts_only_with_its_file(memory):
    change(memory, "Add", "def run():\n    pass\n\n\ndef load_rows():\n    pass\n")
    change(memory, "Add another", "def load_rows():\n    pass\n", "other.py")
    chat(memory, 1, "You must always run the tests, and never call `run()` with a shell.", "Noted.")
    chat(memory, 2, "load_rows must skip the header.", "Noted.")
    assert brought(memory) == ""
    chat(memory, 3, "`run()` in calc.py must stay silent.", "Noted.")
    assert brought(memory) == "`run()` in calc.py must stay silent."


def test_facts_come_with_their_symbol_and_a_replaced_one_gives_way(memory):
    memory.remember("Callers rely on the sign.", files=["calc.py::add"])
    old = memory.remember("calc.double takes cents.")
    memory.remember("It takes whole euros.", replaces=old.id)
    assert brought(memory, ADD) == "Callers rely on the sign."
    assert brought(memory, DOUBLE) == "It takes whole euros."


def test_the_running_session_and_what_was_forgotten_stay_out(memory):
    change(memory, REASON, CAPPED)
    with talking(memory) as talk:
        talk.say("double() in calc.py must take floats.")
    assert "floats" in brought(memory)
    memory.forget(memory.recall("walrus")[0].id)
    assert brought(memory, session=talk.id) == ""


def test_history_lists_commits_sessions_and_facts_newest_first(memory):
    change(memory, REASON, CAPPED)
    chat(memory, 1, "double() must take floats.", "Noted.")
    memory.remember("Callers rely on the sign.", files=["calc.py::add"])
    hits = memory.history("calc.py::double")
    assert [hit.text for hit in hits] == [REASON, "Start shop", "double() must take floats."]
    assert {hit.text for hit in memory.history("calc.py::add")} == {"Callers rely on the sign.", "Start shop"}
    assert {hit.kind for hit in memory.history("calc.py")} == {Kind.COMMIT, Kind.MESSAGE, Kind.FACT}


@pytest.mark.parametrize(
    ("code", "cause"),
    [("calc.py::doubel", "mean double"), ("none.py", "no file"), ("../calc.py", "not in"), ("::add", "Write PATH")],
)
def test_history_says_what_is_wrong_with_a_citation(memory, code, cause):
    with pytest.raises(InputError, match=cause):
        memory.history(code)


def test_a_commit_is_shown_by_the_start_of_its_hash(memory):
    change(memory, REASON, CAPPED)
    hash = git(memory.place.root, "rev-parse", "HEAD").strip()
    assert memory.show(hash[:7].upper()).hit.text == memory.show(hash).hit.text == REASON
    with pytest.raises(InputError, match="import --git"):
        memory.show("0" * 12)


@pytest.mark.parametrize("path", [".env", ".github/workflows/ci.yml"])
def test_a_path_that_starts_with_a_dot_is_known_by_its_name(memory, path):
    (memory.place.root / path).parent.mkdir(parents=True, exist_ok=True)
    change(memory, "Add settings", "on: push\n", path)
    fact = memory.remember(f"Never edit {path} by hand, because a script makes it.")
    assert fact.id in [hit.id for hit in memory.history(path)]
