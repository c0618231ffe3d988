"""What every format is read into."""

from dataclasses import dataclass
from datetime import datetime

from memory.types import Kind, Origin, Role


@dataclass(frozen=True)
class Record:
    """One message, section or commit, as its source tells it."""

    text: str
    role: Role | None = None
    kind: Kind = Kind.MESSAGE
    session: str | None = None
    ref: str | None = None
    mark: str = ""
    """What tells it from other records with the same words, wherever its file is and however that has grown."""
    time: datetime | None = None
    speaker: str | None = None
    tool: str | None = None
    files: tuple[str, ...] = ()
    cwd: str | None = None
    """The folder that its session ran in."""
    foreign: bool = False
    """It may be a stranger's, whatever its role says."""
    key_text: str = ""
    """What the first release read as its text, if that differs. Its import key is made of this, so that it holds."""
    rewound: bool = False
    """The user took it back. It is not stored, and is withdrawn if an earlier import stored it."""

    @property
    def origin(self) -> Origin:
        if self.foreign or self.role not in (Role.USER, Role.ASSISTANT, Role.CALL):
            return Origin.OBSERVED
        return Origin.USER if self.role is Role.USER else Origin.INFERRED
