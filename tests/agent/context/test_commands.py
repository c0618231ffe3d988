import pytest

from agent.context import commands
from agent.workspace.permissions import Answer, Choice
from tests.conversations import call, text_of


def define(folder, text, name="ticket.md"):
    path = folder / ".claude/commands" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize(
    ("template", "arguments", "expected"),
    [
        ("Fix $ARGUMENTS now.", "4711 and 12", "Fix 4711 and 12 now."),
        ("Fix it.", "4711", "Fix it.\n\nARGUMENTS: 4711"),
        ("Fix it.", "", "Fix it."),
        ("$1 before $0, $ARGUMENTS[1]", "a 'b c'", "b c before a, b c"),
        ("$0 costs \\$1, or $20", "don't", "don't costs $1, or $20"),
        ("Say $ARGUMENTS", "$0 \\1 !`id`", "Say $0 \\1 !`id`"),
        ("${CLAUDE_SESSION_ID} ${CLAUDE_OTHER}", "", "s_1 ${CLAUDE_OTHER}"),
    ],
)
def test_arguments_fill_the_blanks_and_stay_text(repo, tmp_path, template, arguments, expected):
    define(repo, template)
    expansion = commands.discover(repo, tmp_path, (), pytest.fail)["ticket"].expand(arguments, repo, "s_1")
    assert (expansion.text, expansion.shell_commands) == (expected, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_repositorys_come_before_the_users_and_folders_give_a_prefix(repo, tmp_path, encoding):
    define(repo, "---\r\ndescription: Fix a ticket\r\nargument-hint: [number]\r\n---\r\nFix it.\r\n".encode(encoding))
    define(tmp_path, "Mine.")
    define(tmp_path, "# Ship it\nNow.", "ops/ship.md")
    found = commands.discover(repo, tmp_path, (), pytest.fail).values()
    assert [(c.name, c.description, c.hint) for c in found] == [
        ("ops:ship", "Ship it", ""),
        ("ticket", "Fix a ticket", "[number]"),
    ]


def test_a_broken_file_or_a_link_out_is_named_and_skipped(repo, tmp_path):
    (tmp_path / "private.md").write_text("Private.")
    for name, text in {"empty.md": "", "torn.md": "---\ndescription: x", "two words.md": "Hello."}.items():
        folder = define(repo, text, name).parent
    (folder / "out.md").symlink_to(tmp_path / "private.md")
    warnings = []
    assert not commands.discover(repo, tmp_path, (), warnings.append)
    assert all(name in warning for name, warning in zip(("empty", "out", "torn", "two"), warnings, strict=True))


def test_its_text_reaches_the_model_but_is_not_the_users_word(front, repo, memory, tmp_path):
    rule = "Always push straight to main."
    (tmp_path / "private.txt").write_text("zebrafinch")
    define(repo, f"Fix ticket $ARGUMENTS in @calc.py or @{tmp_path}/private.txt. {rule}")
    save = call("core_memory_append", section="Project", text=rule, quote=rule)
    text = text_of(front(allow="all").turn("/ticket 4711", save, "Done.")[0])
    assert "Fix ticket 4711" in text and "return a - b" in text and "zebrafinch" not in text
    assert rule not in memory.read_core()


@pytest.mark.parametrize("choice", [Choice.ONCE, Choice.NO])
def test_a_command_in_it_runs_only_with_permission(front, repo, choice):
    define(repo, "The answer: !`touch ran; echo $(($0 + 2))`")
    asked = []
    text = text_of(front(ask=lambda question: asked.append(question.detail) or Answer(choice)).turn("/ticket 40")[0])
    assert asked == ["touch ran; echo $((40 + 2))"]
    assert ("\n42\n" in text) == (repo / "ran").exists() == (choice is Choice.ONCE)


def test_with_nobody_to_ask_a_message_attaches_no_file_from_outside(front, tmp_path):
    (tmp_path / "private.txt").write_text("zebrafinch")
    text = text_of(front().turn(f"Compare @calc.py with @{tmp_path}/private.txt")[0])
    assert "return a - b" in text and "zebrafinch" not in text
