"""The hosts, and how each names its events, its tools and its files."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple


class Moment(Enum):
    START = auto()
    """Of a session or a subagent, and after a compaction."""
    PROMPT = auto()
    BEFORE_CALL = auto()
    AFTER_CALL = auto()
    TURN_END = auto()
    SESSION_END = auto()


SECONDS = {
    Moment.START: 20,
    Moment.PROMPT: 20,
    Moment.BEFORE_CALL: 15,
    Moment.AFTER_CALL: 15,
    Moment.TURN_END: 30,
    Moment.SESSION_END: 3,
}
"""How long a host is told to wait. Codex allows no more than 3 at the end."""


class Host(NamedTuple):
    name: str
    """As in `mem hook NAME`. It is the name of its program too."""
    title: str
    format: str
    """The importer of its transcripts."""
    events: Mapping[str, Moment]
    shell: str
    readers: tuple[str, ...]
    editors: tuple[str, ...]
    project_variable: str = ""
    """Names the folder that the session was started in."""
    takes_comments: bool = False
    """In its JSON settings."""
    takes_a_bom: bool = False


_CODEX_EVENTS = {
    "SessionStart": Moment.START,
    "SubagentStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_CALL,
    "PostToolUse": Moment.AFTER_CALL,
    "Stop": Moment.TURN_END,
    "SessionEnd": Moment.SESSION_END,
}

CLAUDE = Host(
    "claude",
    "Claude Code",
    "claude-code",
    {**_CODEX_EVENTS, "PostToolUseFailure": Moment.AFTER_CALL},
    shell="Bash",
    readers=("Read",),
    editors=("Edit", "MultiEdit", "Write", "NotebookEdit"),
    project_variable="CLAUDE_PROJECT_DIR",
    takes_a_bom=True,
)
CODEX = Host("codex", "Codex", "codex", _CODEX_EVENTS, shell="Bash", readers=(), editors=("apply_patch",))
GEMINI = Host(
    "gemini",
    "Gemini CLI",
    "gemini",
    {
        "SessionStart": Moment.START,
        "BeforeAgent": Moment.PROMPT,
        "BeforeTool": Moment.BEFORE_CALL,
        "AfterTool": Moment.AFTER_CALL,
        "AfterAgent": Moment.TURN_END,
        "SessionEnd": Moment.SESSION_END,
    },
    shell="run_shell_command",
    readers=("read_file",),
    editors=("replace", "write_file"),
    project_variable="GEMINI_PROJECT_DIR",
    takes_comments=True,
)
HOSTS = {host.name: host for host in (CLAUDE, CODEX, GEMINI)}
