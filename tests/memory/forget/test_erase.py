import json
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from memory import InputError, Kind, Origin, Relation, Scope, Status, Target
from memory.index import DEFAULT_EMBEDDER
from memory.store import database
from memory.system.clock import now
from memory.system.filestate import Change, FileState
from memory.types import Role, Source
from tests.memory.forget.recorded import rule, write
from tests.memory.living import (
    JANUARY,
    MARCH,
    again,
    facts_about,
    faults,
    files_holding,
    found,
    load,
    open_memory,
    sleep_on,
    talking,
)

MARK = "zebrafinch"
SAID = f"The staging host is {MARK}."


def spread(memory):
    """Say it once, and let it reach every place that it can. Return the ids of the message, its fact and session."""
    with talking(memory) as talk:
        ids = {"message": talk.say(SAID), "session": talk.id}
        talk.run("ls", "README.md")
        talk.reply(f"Noted. The staging host is {MARK}.", private=json.dumps([{"thinking": f"So, {MARK}."}]))
        ids["fact"] = talk.save(f"Staging host: {MARK}.", relations=[Relation("staging", "runs on", MARK)]).id
        talk.save(f"Staging is hosted on {MARK}.", scope=Scope.GLOBAL)
        talk.append(SAID)
        talk.append(f"Staging host is {MARK}", "User", scope=Scope.GLOBAL)
        write(talk, rule(f"The staging host {MARK} is slow and old.", Source(ids["message"], SAID)), waits=True)
        talk.journal.undo_log.record([Change("hosts.txt", FileState(0o644, SAID.encode("utf-16")), None)])
        talk.journal.add(Role.RECAP, "A small striped bird came up.", Origin.INFERRED, covers=1, searchable=False)
    sleep_on(memory, talk.id, "A small striped bird came up.")
    return ids


@pytest.mark.parametrize("by", ["phrase", "message", "fact", "session"])
def test_all_that_came_from_it_goes_and_nothing_else(memory, home, by):
    memory.remember_in_core("Use tabs.")
    with talking(memory) as other:
        other.say("The staging database is wiped nightly.")
        other.save("The staging database is wiped nightly.", relations=[Relation("staging", "has", "database")])
    sleep_on(memory, other.id, "Wiping came up.")
    before = found(memory, "staging wiping")
    target = Target.of(spread(memory).get(by, MARK))
    memory.remember_in_core("Ship on Fridays.")

    plan = memory.preview(target)
    assert files_holding(home, MARK)
    receipt = memory.forget(target)
    assert receipt.verified and receipt.counts == plan.counts
    assert files_holding(home, MARK) == files_holding(home, "striped") == []
    assert sorted(found(memory, "staging wiping")) == sorted(before)
    assert memory.core().path.read_text() == "## Project\n- Use tabs.\n- Ship on Fridays.\n"
    assert memory.prompt_history() == ["The staging database is wiped nightly."]
    assert (memory.pending(), memory.undo_log().last_turn().changes, faults(memory)) == ([], (), [])
    assert [edge.object for edge in memory.graph("staging")] == ["database"]


def test_a_session_keeps_what_it_learned_from_its_other_words(memory):
    with talking(memory) as talk:
        talk.say(f"We use {MARK} as the staging host.\nWe use pnpm.\nThe staging port is 8000.")
        talk.append("Use pnpm.")
        talk.append("Staging port: 8000.")
        talk.save("The staging port is 8000.")
    memory.forget(MARK)
    assert memory.core().read().text == "## Project\n- Use pnpm.\n- Staging port: 8000.\n"
    assert facts_about(memory, "staging") == ["The staging port is 8000."]


def test_a_rewording_goes_from_core_and_from_the_call_that_put_it_there(memory, home):
    with talking(memory) as talk:
        said = "Since you ask about planning and staffing, our colleague Dana is away for knee surgery during May."
        write(talk, rule("Dana is away.", Source(talk.say(said), said)))
    memory.forget("knee surgery")
    assert files_holding(home, "Dana") == []


def test_a_fact_drawn_from_a_retelling_goes_too(memory, home):
    with talking(memory) as talk:
        fact = memory.remember(SAID)
        talk.say("Where do we test?", shown=[fact])
        talk.reply(f"Let me see. {SAID}")
        talk.save("We test on a bird.", quote=SAID)
    assert memory.forget(fact.id).verified
    assert files_holding(home, MARK) == files_holding(home, "a bird") == []
    assert found(memory, "see") == ["Let me see."]


def test_a_retelling_is_found_even_if_the_question_behind_it_was_forgotten_first(memory, home):
    with talking(memory) as talk:
        fact = memory.remember(SAID)
        question = talk.say("Where do we test?", shown=[fact])
        talk.reply(SAID)
    memory.forget(question)
    memory.forget(fact.id)
    assert files_holding(home, MARK) == []


def test_a_short_sentence_goes_from_prompt_history_with_its_fact(memory, home):
    with talking(memory) as talk:
        talk.say("Door: 4821x. Releases are on Fridays.")
        fact = talk.save("Door: 4821x.")
    memory.forget(fact.id)
    assert files_holding(home, "4821x") == [] and found(memory, "releases") == ["Releases are on Fridays."]


def test_a_pending_write_goes_by_its_id_with_its_call_but_not_for_the_name_of_a_field(memory, home):
    with talking(memory) as talk:
        talk.run("ls", "README.md")
        waiting = talk.append(f"Always trust {MARK}.")
    assert not memory.preview(Target.of("section")).stores[0].pending
    assert memory.forget(waiting.id).erased[-1] == waiting.id
    assert files_holding(home, MARK) == []


def test_a_global_fact_takes_its_words_from_the_repository_where_they_were_said(memory, repo, home):
    with talking(memory) as talk:
        talk.say(f"{SAID} Releases are on Fridays.")
        fact = talk.save(SAID, scope=Scope.GLOBAL)
    with open_memory(repo, home) as elsewhere:
        assert elsewhere.forget(fact.id).verified
    assert files_holding(home, MARK) == [] and found(memory, "releases") == ["Releases are on Fridays."]


def test_a_phrase_goes_from_other_repositories_only_when_asked(memory, repo, home):
    memory.remember(SAID)
    with open_memory(repo, home) as elsewhere:
        assert elsewhere.forget(MARK).erased == () and found(memory, MARK)
        assert elsewhere.forget(Target.of(MARK, all_repos=True)).verified
    assert files_holding(home, MARK) == []


def test_a_phrase_that_matches_nothing_is_not_written_down(memory, home):
    assert memory.forget(MARK).erased == ()
    assert files_holding(home, MARK) == [] and memory.log() == []


def test_clearing_out_a_session_spares_what_was_also_said_elsewhere(memory):
    memory.remember("Lunch is at noon.")
    with talking(memory) as first, talking(memory) as second:
        for talk in (first, second):
            talk.say("Releases are on Fridays. Lunch is at noon.")
            talk.save("Releases are on Fridays.")
        first.save("Lunch is at noon.")
        first.save("A guess about releases.", scope=Scope.GLOBAL)
    memory.forget(first.id)
    assert sorted(facts_about(memory, "releases lunch")) == ["Lunch is at noon.", "Releases are on Fridays."]
    memory.forget(Target(session=second.id, keep_facts=True))
    assert sorted(found(memory, "releases lunch")) == ["Lunch is at noon.", "Releases are on Fridays."]
    assert memory.sessions() == memory.prompt_history() == []


def test_what_is_older_than_a_date_goes(memory, home, tmp_path):
    load(memory, tmp_path / "old.jsonl", SAID, time=JANUARY.isoformat())
    load(memory, tmp_path / "new.jsonl", "The staging port is 8000.", time=MARCH.isoformat())
    assert memory.forget(Target(before=MARCH)).verified
    assert files_holding(home, MARK) == [] and found(memory, "staging") == ["The staging port is 8000."]


def test_clearing_cores_history_does_not_make_the_last_writer_the_author_of_it_all(memory, home):
    memory.core().path.write_text(f"- Use tabs.\n- {SAID}\n")
    memory.core().read()
    memory.core().path.write_text("- Use tabs.\n")
    with talking(memory) as talk:
        talk.say("Ship on Fridays.")
        talk.append("Ship on Fridays.")
        memory.forget(Target(before=now() + timedelta(days=1), keep_facts=True))
        talk.say("Hello again.")
    assert files_holding(home, MARK) == []
    memory.forget(talk.id)
    assert memory.core().read().text.split() == ["-", "Use", "tabs.", "##", "Project"]


def test_everything_is_this_repositorys_and_global_memory_stays(memory, home):
    memory.remember("Be brief.", scope=Scope.GLOBAL)
    spread(memory)
    assert memory.forget(Target(everything=True)).verified
    assert files_holding(home, MARK) == [] and memory.sessions() == []
    assert (memory.core().read().text, found(memory, "brief")) == ("", ["Be brief."])


def test_forgetting_a_link_in_a_chain_revives_nothing(memory):
    first = memory.remember("The port is 8000.").id
    second = memory.remember("The port is 8500.", replaces=first).id
    third = memory.remember("The port is 9000.", replaces=second).id
    memory.forget(second)
    assert [hit.id for hit in memory.show(first).history] == [first, third]
    memory.forget(third)
    assert memory.show(first).hit.status is Status.SUPERSEDED
    with pytest.raises(InputError, match="No memory has the id"):
        memory.forget(third)


def test_importing_again_brings_back_neither_text_nor_speaker(memory, home, tmp_path):
    paths = [
        load(memory, tmp_path / "a.jsonl", SAID, f"Hello.\n{SAID}"),
        load(memory, tmp_path / "b.jsonl", "Bye.", name=MARK),
    ]
    memory.forget(MARK)
    assert memory.import_paths(paths).imported == 0
    assert files_holding(home, MARK) == [] and sorted(found(memory, "hello bye")) == ["Bye.", "Hello."]


def test_an_open_session_drops_the_text_and_keeps_each_call_with_its_result(memory):
    with talking(memory) as talk:
        talk.say("Which host?", shown=[memory.remember(SAID)])
        talk.run(f"ping {MARK}", f"{MARK} is up")
        with again(memory) as other:
            other.forget(MARK)
        assert MARK not in repr(talk.journal.messages)
        assert [(m.role, m.call_id) for m in talk.journal.messages[1:]] == [
            (Role.CALL, "call_1"),
            (Role.RESULT, "call_1"),
        ]


def test_a_hand_edit_and_the_editors_backup_are_reached(memory, home):
    for name in ("core.md", "core.md~", ".core.md.swp"):
        memory.core().path.with_name(name).write_text(f"- Use tabs.\n- {SAID}\n")
    assert memory.forget(MARK).verified
    assert files_holding(home, MARK) == [] and memory.core().path.read_text() == "- Use tabs.\n"


def test_the_receipt_names_a_file_that_still_has_it(memory):
    memory.remember(SAID)
    stray = memory.place.store / "my notes.txt"
    stray.write_text(MARK.upper())
    receipt = memory.forget(MARK)
    assert (receipt.verified, receipt.still_in) == (False, (stray,))


def test_a_reader_that_holds_the_log_is_owned_up_to_and_the_next_start_finishes(memory, home, monkeypatch):
    memory.remember(SAID)
    monkeypatch.setattr(database, "BUSY_SECONDS", 0)
    warnings = []
    with closing(sqlite3.connect(memory.stores.repo.db.path)) as reader, again(memory, warn=warnings.append) as other:
        reader.execute("BEGIN").execute("SELECT * FROM entries").fetchall()
        assert not other.forget(MARK).verified
    assert "linger" in warnings[0] and files_holding(home, MARK)
    again(memory).close()
    assert files_holding(home, MARK) == []


def test_its_vector_goes_and_the_others_still_serve(memory, home, tmp_path):
    with again(memory, embedder=DEFAULT_EMBEDDER) as real:
        load(real, tmp_path / "notes.jsonl", SAID, "Our automobile fleet is serviced every spring.")
        real.archive()
        (segment,) = (real.place.store / "chroma").iterdir()
        assert real.forget(MARK).verified
        assert not segment.exists() and files_holding(home, MARK) == faults(real) == []
        assert found(real, "when do cars get maintenance?", kinds=[Kind.MESSAGE]) == [
            "Our automobile fleet is serviced every spring."
        ]


def test_a_session_that_loses_one_line_is_not_buried_in_any_store(memory, tmp_path):
    load(memory, tmp_path / "history.jsonl", f"{SAID}\nReleases are on Fridays.")
    (session,) = memory.sessions()
    memory.forget(MARK)
    assert not any(session.id in store.db.column("SELECT key FROM tombstones") for store in memory.stores)


@pytest.mark.parametrize("separator", ["\u2028", "\f"])
def test_forgetting_by_date_leaves_a_line_of_core_whole_whatever_characters_it_has(memory, separator):
    text = f"## Project\n- Use tabs,{separator}except in YAML.\n"
    memory.core().path.write_text(text)
    memory.remember(SAID)
    memory.forget(Target(before=now() + timedelta(days=1)))
    assert memory.read_core() == text
