"""What the user took back, and what was never their word. `recorded` has what the real programs wrote, trimmed."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.importers.dedupe import digest
from memory.importers.formats import claude_code
from memory.text.reader import Source
from tests.memory.importers.library import SAMPLES, jsonl, write

RECORDED = SAMPLES / "recorded"
BILLING, POSTGRES, SLOW = "Set up billing.", "Use Postgres.", "Run the slow check."
WALRUS, REDIS = "Wait, never touch the walrus table.", "Use Redis."


def typed(library):
    return [entry.text for entry in library.entries if entry.origin == "user"]


def results(library):
    return [text for role, text in library.dialogue if role == "result"]


def claude(uuid, parent, content, role="user", **more):
    return {"type": role, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "message": {"content": content}, **more}


def preview(path):
    text = (
        f"<persisted-output>\nOutput too large. Full output saved to: {path}\n\nPreview:\n\x1b[1m1\n</persisted-output>"
    )
    return claude("1", None, [{"type": "tool_result", "tool_use_id": "t", "content": text}])


def codex(*texts, kinds=None):
    payload = {"type": "message", "id": "m", "role": "user", "content": [{"text": text} for text in texts]}
    payload["internal_chat_message_metadata_passthrough"] = {"content_item_kinds": kinds}
    return [{"type": "session_meta", "payload": {"id": "s"}}, {"type": "response_item", "payload": payload}]


def gemini(*texts, then="gemini"):
    message = {"id": "m", "type": "user", "content": [{"text": text} for text in texts]}
    return [{"sessionId": "s", "projectHash": "0f"}, message, {"id": "n", "type": then, "content": ""}]


def letta(text):
    return [{"id": "m", "role": "user", "content": [{"type": "text", "text": text}], "timestamp": 1_775_000_000}]


@pytest.mark.parametrize(
    ("folder", "words"),
    [
        (
            "claude-code",
            [BILLING, "Look at both files.", "Count the herd.", POSTGRES, SLOW, WALRUS, "Use Redis for the cache."],
        ),
        # The first prompt was rewound, and two later ones were summarised.
        ("claude-code-restarted", ["Use SQLite.", "Use tabs.", "Use ruff.", "Use mypy.", "Use pylint."]),
        ("codex", [BILLING, POSTGRES, SLOW, WALRUS, REDIS]),
        ("codex-rollback", [BILLING, POSTGRES, SLOW, WALRUS]),
        (
            "gemini",
            [BILLING, POSTGRES, "/tmp/report.txt is wrong", SLOW, WALRUS, "/billing returns 500", "why so", REDIS],
        ),
        ("gemini-steered", [SLOW, WALRUS]),
    ],
)
def test_a_real_history_gives_what_the_user_typed_and_did_not_take_back(library, tmp_path, folder, words):
    copy = shutil.copytree(RECORDED / folder, tmp_path / "copy")
    assert library.load(copy).skipped == 0
    assert typed(library) == words
    assert "noise" not in "".join(library.texts)
    assert library.load(copy).imported == 0


def test_claude_codes_parallel_and_long_results_are_whole_and_a_rewound_reply_is_gone(library):
    library.load(RECORDED / "claude-code")
    assert results(library) == ["return a - b", "AGENTS.md\ncalc.py", "1\n2\n3\n4\n5\n12000", "checked"]
    assert "Reply 8." in library.texts and "Reply 9." not in library.texts


def test_codex_may_rewind_on_a_later_day(library, tmp_path):
    for day, path in enumerate(sorted((RECORDED / "codex").iterdir()), 10):
        write(tmp_path / f"sessions/2026/12/{day}" / path.name, path.read_text())
    library.load(tmp_path / "sessions/2026/12/10")
    assert typed(library) == [BILLING]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=12))
def test_after_any_rewinds_claude_code_gives_the_turns_that_were_left(tmp_path_factory, steps_back):
    rows, left = [], []
    for number, back in enumerate(steps_back):
        left = left[: max(len(left) - back, 0)]
        rows += [claude(f"u{number}", f"a{left[-1]}" if left else None, f"u{number}")]
        rows += [claude(f"a{number}", f"u{number}", f"a{number}", "assistant")]
        left.append(number)
    path = write(tmp_path_factory.getbasetemp() / "rewinds.jsonl", jsonl(*rows))
    texts = [record.text for record in claude_code.read(Source(path)) if not record.rewound]
    assert texts == [f"{r}{n}" for n in left for r in "ua"]


@pytest.mark.parametrize("parents", [(None, None, None, None, None), (None, "0", "1", "0", "2")])
def test_unlinked_rows_and_a_session_in_two_terminals_are_no_rewind(library, parents):
    library.add(jsonl(*(claude(str(number), parent, f"Step {number}") for number, parent in enumerate(parents))))
    assert len(typed(library)) == 5


@pytest.mark.parametrize(
    "fields", [{"commandMode": "task-notification"}, {"origin": {"kind": "peer"}}, {"isMeta": True}]
)
def test_what_a_program_queued_is_not_the_users_word(library, fields):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": POSTGRES, **fields}
    relayed = claude("2", "1", REDIS, origin={"kind": "peer"})
    library.add(jsonl({"type": "attachment", "uuid": "1", "parentUuid": None, "attachment": queued}, relayed))
    assert (typed(library), library.texts) == ([], [REDIS])


@pytest.mark.parametrize("way", ["path", "link", "missing"])
def test_a_transcript_cannot_name_a_file_elsewhere_as_its_result(library, tmp_path, way):
    private = write(tmp_path / "elsewhere/s/tool-results/r.txt", "private words")
    if way == "link":
        (tmp_path / "s").symlink_to(tmp_path / "elsewhere/s")
    library.add(jsonl(preview("/gone/s/tool-results/r.txt" if way == "missing" else private)))
    assert "Preview" in library.texts[0]


def test_a_result_that_was_saved_as_blocks_is_read_as_text(library, tmp_path):
    saved = write(tmp_path / "s/tool-results/r.json", json.dumps([{"type": "text", "text": "one\ntwo"}]))
    library.add(jsonl(preview(saved)))
    assert library.texts == ["one\ntwo"]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (codex("<recommended_plugins>x", '<codex_internal_context source="goal">x', REDIS), [REDIS]),
        (codex("Any new wrapper", "<skill> is a tag", kinds=["plugins.new", "user.text"]), ["<skill> is a tag"]),
        (gemini("/chat save one", then="info"), []),
        (gemini("/help"), []),
        (gemini("/etc/hosts is wrong", then="error"), ["/etc/hosts is wrong"]),
        (letta(f"<system-alert>x</system-alert>{REDIS}"), [REDIS]),
        (letta('<channel-notification source="slack">x</channel-notification>'), []),
    ],
)
def test_only_what_was_typed_is_kept_of_a_users_message(library, rows, words):
    library.add(jsonl(*rows))
    assert library.texts == words


@pytest.mark.parametrize(
    ("rows", "first_key"),
    [
        (
            codex("<recommended_plugins>x", REDIS),
            ("codex", "s", "user", None, None, f"<recommended_plugins>x\n\n{REDIS}"),
        ),
        (gemini("/etc/hosts is wrong", REDIS), ("gemini", "m", "user", None, None, REDIS)),
        (
            letta("<system-alert>x</system-alert>y"),
            ("letta", "1775000000.0", "user", None, None, "<system-alert>x</system-alert>y"),
        ),
        (
            [preview("/s/tool-results/r.txt")],
            (
                "claude-code",
                "1 t",
                "result",
                None,
                "tool",
                preview("/s/tool-results/r.txt")["message"]["content"][0]["content"].replace("\x1b[1m", ""),
            ),
        ),
    ],
)
def test_a_message_that_now_reads_differently_keeps_the_key_that_the_first_release_gave_it(library, rows, first_key):
    write(library.folder / "s/tool-results/r.txt", "The whole result")
    library.add(jsonl(*rows))
    assert library.texts != [first_key[-1]]
    assert library.db.column("SELECT import_key FROM entries") == [digest(*first_key)]
