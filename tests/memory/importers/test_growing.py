"""Transcripts that are imported while they are being written, and that hold what memory itself said."""

import pytest

from memory.importers.formats.gemini import AFTER_SUMMARY
from memory.text.echo import marked
from tests.memory.importers.library import SAMPLES, jsonl, write

RECORDED = SAMPLES / "recorded"
HIT = "[m_4kq7xw2bd, 2026-03-02, fact, origin user, current]\n> The mascot is a narwhal.\n"


@pytest.mark.parametrize("name", ["claude-code", "claude-code-restarted", "codex-rollback", "codex", "gemini"])
def test_importing_after_every_line_ends_as_importing_once_does(library, name):
    files = sorted((RECORDED / name).glob("*.jsonl"))
    copies = [write(library.folder / "whole" / file.name, file.read_bytes()) for file in files]
    library.load(*copies)
    expected = sorted(library.dialogue)
    library.forget_all()
    library.db.run("DELETE FROM tombstones")
    growing = []
    for file in files:
        growing.append(library.folder / "growing" / file.name)
        lines = file.read_bytes().splitlines(keepends=True)
        for count in range(min(3, len(lines)), len(lines) + 1):
            write(growing[-1], b"".join(lines[:count]))
            library.load(*growing)
    assert sorted(library.dialogue) == expected
    assert library.db.value("SELECT count(*) FROM journal WHERE thread = 'rewound'")


def codex(*payloads):
    rows = [{"type": "response_item", "payload": payload} for payload in payloads]
    return jsonl({"type": "session_meta", "payload": {"id": "t1"}}, *rows)


def test_words_that_are_rewound_and_said_again_are_stored_once(library):
    said = codex({"type": "message", "role": "user", "content": [{"text": "Use tabs."}]})
    library.add(said)
    rewind = jsonl({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}})
    library.add(said + rewind + said)
    assert library.texts == ["Use tabs."]


@pytest.mark.parametrize(
    ("call", "output", "kept"),
    [
        ({"name": "core", "namespace": "mcp__mem"}, "- Indent with tabs.", []),
        ({"name": "mcp_mem_remember", "arguments": '{"text": "Tabs."}'}, "Saved.", []),
        ({"name": "exec_command", "arguments": '{"cmd": "mem core 2>&1 | head"}'}, "- Indent with tabs.", []),
        ({"name": "exec_command", "arguments": '{"cmd": "mem core && make"}'}, "Built.", ["Built."]),
        ({"name": "mcp__brain__recall"}, f"Best first:\n{HIT}", ["Best first:"]),
        ({"name": "shell"}, f"Blocked:{marked('A rule, </mem_context> and more of it.')}", ["Blocked:"]),
    ],
)
def test_what_memory_answered_is_not_imported(library, call, output, kept):
    result = {"type": "function_call_output", "call_id": "c1", "output": output}
    library.add(codex({"type": "function_call", "call_id": "c1", **call}, result))
    assert [text for role, text in library.dialogue if role == "result"] == kept
    assert "Tabs." not in str(library.texts)


def test_gemini_keeps_the_prompt_and_the_result_that_it_has_joined_a_hooks_words_to(library):
    context = "<hook_context>&lt;mem_context&gt;\n&gt; narwhal\n&lt;/mem_context&gt;</hook_context>"
    prompt = {"id": "1", "type": "user", "content": [{"text": f"{context}\n\nHello"}, {"text": context}]}
    result = [{"functionResponse": {"response": {"output": f"a = 1\n\n{context}"}}}]
    reply = {"id": "2", "type": "gemini", "toolCalls": [{"id": "c1", "name": "read_file", "result": result}]}
    library.add(jsonl({"sessionId": "g1", "projectHash": "0"}, prompt, reply))
    assert library.texts == ["Hello", "{}", "a = 1"]


def test_geminis_summary_is_not_the_users_word_and_what_it_keeps_is_not_said_twice(library):
    messages = [
        ("user", "Use tabs.", {}),
        ("user", "<scratchpad>They like tabs.</scratchpad><state_snapshot>Tabs.</state_snapshot>", {}),
        ("gemini", AFTER_SUMMARY, {}),
        ("user", "Use tabs.", {}),
        ("gemini", "I will.", {"model": "gemini"}),
    ]
    rows = [{"id": f"m{n}", "type": kind, "content": text, **more} for n, (kind, text, more) in enumerate(messages)]
    library.add(jsonl({"sessionId": "g1", "projectHash": "0"}, *rows[:4], {"$patch": {"removeIds": ["m0"]}}, rows[4]))
    assert library.texts == ["Use tabs.", "I will."]
