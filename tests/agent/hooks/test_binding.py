import pytest

from agent.events import Notice, ToolFinished
from agent.workspace.permissions import Choice, Mode
from memory import Scope
from memory.core.rules import bound
from tests.conversations import call
from tests.workspaces import User


@pytest.fixture(autouse=True)
def rules(memory):
    memory.remember_in_core(bound("I write the notes myself.", never_edit=["NOTES.md"]))
    memory.remember_in_core(bound("Stamps deploy.", ["touch *.stamp"]), scope=Scope.GLOBAL)


@pytest.mark.parametrize(
    "slip",
    [
        call("shell", command="true && touch go.stamp"),
        call("shell", command="echo x > ./NOTES.md"),
        call("write_file", path="docs/../NOTES.md", content="x"),
        call("shell", command="sed -i s/a/b/ lin*"),
        call("write_file", path="link", content="x"),
    ],
)
def test_a_call_that_breaks_a_rule_is_stopped_even_when_all_is_allowed(start, repo, slip):
    (repo / "link").symlink_to("NOTES.md")
    chat = start()
    chat.turn("go", slip, "Sorry.")
    assert "the user's rule" in chat.events(ToolFinished)[0].text
    assert not any((repo / name).exists() for name in ("go.stamp", "NOTES.md"))


def test_the_user_may_let_one_call_through(start, repo):
    chat = start(ask=User(Choice.ONCE, Choice.NO))
    chat.turn("go", call("shell", command="touch a.stamp"), call("shell", command="touch b.stamp"), "Done.")
    assert [path.name for path in repo.glob("*.stamp")] == ["a.stamp"]


def test_a_write_that_the_command_did_not_name_is_reported_afterwards(start):
    chat = start()
    chat.turn("go", call("shell", command='name=NOTES; echo x > "$name.md"'), "Done.")
    assert "against the user's rule" in chat.events(ToolFinished)[0].text
    assert "NOTES.md" in chat.events(Notice)[0].text


def test_taking_the_line_out_of_core_ends_the_check(start, memory, repo):
    memory.core().path.write_text("")
    start().turn("go", call("write_file", path="NOTES.md", content="x"), "Done.")
    assert (repo / "NOTES.md").exists()


@pytest.mark.parametrize("mode", [Mode.PLAN, Mode.NOTHING])
def test_nobody_is_asked_about_a_call_that_the_mode_refuses(start, mode):
    chat = start(allow=mode, ask=pytest.fail)
    chat.turn("go", call("shell", command="touch a.stamp"), "Sorry.")
    assert chat.events(ToolFinished)[0].text.startswith("Refused")
