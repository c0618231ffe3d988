"""The way to a team's server: where it is, which collection is this repository's, and whether it is worth asking."""

import hashlib
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from memory.errors import InputError, StoreError
from memory.home.location import Place
from memory.index import Embedder
from memory.store.database import Database
from memory.system import postgres
from memory.system.git import is_shallow, true_root_commit
from memory.team.chroma import ChromaServer
from memory.team.server import Server, ServerError, SilenceError, WriteRefusedError
from memory.text.encoding import storable
from memory.text.shorten import one_line
from memory.types import Warn

QUICK_SECONDS = 3
"""For a request that nobody asked for."""
PATIENT_SECONDS = 8
REST_SECONDS = 120
"""For how long a server that failed is asked only by a command that is about it."""
GRACE_SECONDS = 0.3
"""How long a search waits to hear whether a server that failed is back."""
SILENT = "team server silent"


@dataclass(frozen=True)
class Team:
    """A team's server: Chroma at an `http(s)://` URL, or Postgres with pgvector at a `postgresql://` one."""

    url: str = field(repr=False)
    token: str | None = field(default=None, repr=False)
    """Sent to Chroma as a bearer token."""
    repo: str | None = None
    """What the team knows this repository by, if not by the root commit that is found here."""

    def __post_init__(self) -> None:
        # Neither is quoted, as either may hold a secret.
        if not (postgres.is_url(self.address) or _is_plain_url(self.url)):
            raise InputError(
                "team_url (MEM_TEAM_URL) must be like postgresql://user@host/database, or like "
                "https://chroma.example.com:8000 with no password or query. Chroma's token goes in MEM_TEAM_TOKEN."
            )
        if self.token and not re.fullmatch(r"[!-~]+", self.token):
            raise InputError("MEM_TEAM_TOKEN may hold only visible ASCII, with no spaces. Set it to the token alone.")

    @property
    def address(self) -> str:
        """The URL as it may be shown and stored, with no password."""
        try:
            return postgres.address(self.url) if postgres.is_url(self.url) else self.url.rstrip("/")
        except postgres.PostgresError as error:
            raise InputError(f"team_url (MEM_TEAM_URL) can't be read: {error}.") from None


class TeamClient:
    """Any thread may use it, each with its own `db`."""

    def __init__(self, team: Team | None, place: Place, embedder: Embedder, warn: Warn) -> None:
        self.url = team.address if team else ""
        self.embedder = Path(embedder.name).name if Path(embedder.name).is_absolute() else embedder.name
        """Its name as teammates see it: a folder's path is one machine's."""
        self._embedder = embedder
        self._team = team
        self._place = place
        self._warn = warn
        self._said: set[str] = set()
        self._failure: ServerError | None = None
        self._failed_at = 0.0
        self._probe: threading.Thread | None = None

    @cached_property
    def collection(self) -> str | None:
        """None if there is no team, or nothing to know the repository by."""
        name = self._team and (self._team.repo or self._root_commit())
        if not name:
            return None
        is_legal = re.fullmatch(r"[0-9a-z]([0-9a-z_-]{0,100}[0-9a-z])?", name)
        return f"mem-{name if is_legal else hashlib.sha256(storable(name).encode()).hexdigest()[:40]}"

    def require_collection(self) -> str:
        if not self.url:
            raise InputError("No team is set. Give its Postgres or Chroma server with `mem config set team_url URL`.")
        if not self.collection:
            raise InputError(
                "The team knows a repository by its root commit, and there is none here. "
                "Give it, or a name that all of you use, with `mem config set team_repo NAME --repo`."
            )
        return self.collection

    def warm(self, db: Database) -> None:
        if self.url and not (self._probe or self._embedder.unavailable or self._is_resting(db)):
            self._start_probe(lambda server: server.warm())

    def outage(self, db: Database) -> str | None:
        """Why a search should leave the server alone, if it should.

        A process waits for a silent server once at most. After that it finds out in the background when it is back.
        """
        if self._probe and not self._failure:
            self._probe.join()
        elif self._failure and not self._is_resting(db):
            self._start_probe(lambda server: server.describe(self.collection)).join(GRACE_SECONDS)
        if failure := self._failure:
            self._note_silence(db)
            return _cannot_use(self.url, failure)
        return f"The team's server at {self.url} failed a moment ago." if self._is_resting(db) else None

    @contextmanager
    def server(self, db: Database, seconds: float, url: str | None = None) -> Iterator[Server]:
        """The team's server or, by its `url`, an earlier one. That gets neither the token nor the password."""
        is_own = url in (None, self.url)
        try:
            with self._watched() if is_own else nullcontext():
                yield self._open(url or self.url, seconds)
        except ServerError as error:
            remark = "" if is_own else " It is not the team_url that is set, so it was sent no token or password."
            raise ServerError(_cannot_use(url or self.url, error) + remark) from None
        finally:
            if is_own:
                self._note_silence(db)

    def warn_once(self, message: str, subject: str | None = None) -> None:
        if (subject or message) not in self._said:
            self._said.add(subject or message)
            self._warn(message)

    def warn_of_outage(self, message: str) -> None:
        self.warn_once(message, "outage")

    def mismatch(self, theirs: object) -> str | None:
        """What to say if the collection's vectors are another embedder's."""
        if theirs in (None, self.embedder):
            return None
        return (
            f"The team's facts were embedded with {one_line(str(theirs), 80)}, and your embedder is {self.embedder}. "
            "Their vectors can't be compared: set MEM_EMBEDDER to the team's."
        )

    def _open(self, url: str, seconds: float) -> Server:
        team = self._team if self._team and url == self.url else Team(url)
        if not postgres.is_url(url):
            return ChromaServer(url, team.token, seconds)
        from memory.team.postgres import PostgresServer

        return PostgresServer(team.url, seconds)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        """Keep track of whether the team's own server works."""
        try:
            yield
        except WriteRefusedError:
            raise
        except ServerError as error:
            self._failed_at, self._failure = time.time(), error
            raise
        if self._failure:
            self._said.discard("outage")
        self._failed_at, self._failure = 0, None

    def _start_probe(self, request: Callable[[Server], object]) -> threading.Thread:
        def probe() -> None:
            with suppress(ServerError), self._watched():
                request(self._open(self.url, QUICK_SECONDS))

        if self._probe and self._probe.is_alive():
            return self._probe
        thread = threading.Thread(target=probe, name="team", daemon=True)
        thread.start()
        self._probe = thread
        return thread

    def _is_resting(self, db: Database) -> bool:
        url, _, silent_at = (db.get(SILENT) or " 0").partition(" ")
        failed_at = max(self._failed_at, float(silent_at) if url == self.url else 0)
        return 0 <= time.time() - failed_at < REST_SECONDS

    def _note_silence(self, db: Database) -> None:
        """Only silence is slow, so only that is noted for later commands."""
        note = f"{self.url} {self._failed_at}" if isinstance(self._failure, SilenceError) else None
        if note != db.get(SILENT):
            with suppress(StoreError):
                db.put(SILENT, note)

    def _root_commit(self) -> str | None:
        root = self._place.root
        if not self._place.is_git:
            return None
        commit = true_root_commit(root)
        if not commit and is_shallow(root):
            self.warn_once(
                "This clone is shallow, so it lacks the root commit by which the team knows the repository. "
                "Give that commit with `mem config set team_repo COMMIT --repo`."
            )
        return commit


def _cannot_use(url: str, cause: ServerError) -> str:
    return f"The team's server at {url} can't be used: {cause}."


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(
            re.fullmatch(r"https?://[^\s@?#]+", url) and url.isprintable() and parts.hostname and parts.port != 0
        )
    except ValueError:
        return False
