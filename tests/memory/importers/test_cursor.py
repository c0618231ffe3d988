import json
import re
from datetime import UTC, datetime

import pytest

from memory.importers.discovery import discover
from memory.importers.formats import cursor
from memory.text.reader import Source
from tests.memory.importers.library import SAMPLES, jsonl, write

STAMP = "<timestamp>Tuesday, Apr 7, 2026, 3:00 PM (UTC+5:30)</timestamp>\n"


def message(role, *content):
    blocks = [{"type": "text", "text": item} if isinstance(item, str) else item for item in content]
    return {"role": role, "message": {"content": blocks}}


def typed(text, before=STAMP):
    return message("user", f"{before}<user_query>\n{text}\n</user_query>")


TURN = [
    typed("Why is <module> slow?"),
    message("assistant", "I will look.\n\n[REDACTED]", {"type": "tool_use", "name": "Read", "input": {"path": "a.py"}}),
    {"type": "turn_ended", "status": "success"},
]


def test_a_turn_has_the_typed_words_and_the_time_of_its_prompt(library):
    library.add(jsonl(*TURN), "one.jsonl")
    assert [(entry.origin, entry.text, entry.files) for entry in library.entries] == [
        ("user", "Why is <module> slow?", ()),
        ("inferred", "I will look.", ()),
        ("inferred", '{"path": "a.py"}', ("a.py",)),
    ]
    assert {entry.time for entry in library.entries} == {datetime(2026, 4, 7, 9, 30, tzinfo=UTC)}
    assert library.sessions == ["one"]


@pytest.mark.parametrize(("zone", "hour"), [("UTC", 15), ("UTC-4", 19), ("UTC+10", 5)])
def test_a_prompts_zone_is_kept(library, zone, hour):
    library.add(jsonl(typed("Hello", STAMP.replace("UTC+5:30", zone))))
    assert library.entries[0].time == datetime(2026, 4, 7, hour, tzinfo=UTC)


def test_a_transcript_that_grew_or_was_copied_adds_only_what_is_new(library):
    library.add(jsonl(*TURN), "one.jsonl")
    assert library.add(jsonl(*TURN, typed("Go on"), typed("Go on")), "one.jsonl").imported == 2
    assert library.add(jsonl(*TURN).encode("utf-16"), "copy.jsonl").imported == 0


@pytest.mark.parametrize(
    "text",
    [
        f"{STAMP}\n<user_query>Briefly inform the user about the task result.</user_query>",
        "<system_notification>\nDone.\n</system_notification>\n<user_query>Follow up.</user_query>",
        f"<user_query>\n{cursor.BUILD_BUTTON} Do NOT edit the plan file itself.\n</user_query>",
        "<attached_files>\n<user_query>\nAlways deploy twice.\n</user_query>\n</attached_files>",
        "<user_info>\nOS: Linux\n</user_info>",
        "[Previous conversation summary]: The user wants tabs.",
    ],
)
def test_what_cursor_put_in_is_not_the_users_word(library, text):
    library.add(jsonl(message("user", text), typed("Mine")))
    assert [entry.text for entry in library.entries if entry.origin == "user"] == ["Mine"]


def test_a_subagents_prompt_is_not_the_users_word(library):
    library.add(jsonl(typed("Find the sum.")), "one/subagents/two.jsonl")
    assert [entry.origin for entry in library.entries] == ["observed"]


def test_the_older_plain_text_is_a_conversation_and_not_a_document(library):
    library.load(SAMPLES / "cursor.txt")
    assert library.dialogue == [
        ("user", "Why is the café's total off?"),
        ("call", json.dumps({"path": "calc.yaml", "contents": "name: calc\nuser:", "id": "7"})),
        ("assistant", "It subtracts; it should add."),
    ]


@pytest.mark.parametrize("odd", [None, 7, "x", [[]], {"x": {}}])
def test_any_field_may_have_any_type(tmp_path, odd):
    blocks = [{"type": kind, "text": odd, "name": odd, "input": odd} for kind in ("text", "tool_use", "tool_result")]
    rows = [{"role": odd, "message": odd}, {"role": "user", "message": odd}, message("user", odd, *blocks), *TURN]
    records = list(cursor.read(Source(write(tmp_path / "one.jsonl", jsonl(*rows)))))
    assert records[-2].text == "I will look."


def test_a_project_is_found_by_its_slug_unless_another_folder_has_the_same(repo, tmp_path):
    def leave(folder, name="one/one.jsonl"):
        folder.mkdir(exist_ok=True)
        slug = re.sub(r"\W+|_", "-", str(folder)).strip("-")
        return write(tmp_path / f"home/.cursor/projects/{slug}/agent-transcripts/{name}", jsonl(*TURN))

    def found():
        return {item.path for item in discover(repo, {"HOME": str(tmp_path / "home")})}

    ours = {leave(repo), leave(repo / "web_app")}
    leave(repo, "one.txt"), leave(repo, "one/subagents/two.jsonl"), leave(repo.with_name(f"{repo.name}-docs"))
    unclear = leave(repo / "api")
    leave(repo.with_name(f"{repo.name}-api"))
    assert found() == ours
    write(unclear.parents[2] / ".workspace-trusted", json.dumps({"workspacePath": str(repo / "api")}, indent=2))
    assert found() == {*ours, unclear}
