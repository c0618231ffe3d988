"""`mem hook`. A host runs this many times a turn, so it does without Typer and Rich, and opens only what it needs."""

import os
import sys
import threading
from contextlib import ExitStack, suppress
from functools import cache
from typing import TYPE_CHECKING

from agent import AGENT_SHELL
from agent.hosts.calls import HostCall
from agent.hosts.catalog import HOSTS, SECONDS, Moment
from agent.hosts.protocol import Answer, HostEvent, UnknownEventError, read_event, write_answer
from agent.hosts.rules import refusal_of
from memory import InputError, MemError, Scope
from memory.errors import NotTheUserError
from memory.home.location import Place, default_home, locate
from memory.home.plain_cores import plain_cores

if TYPE_CHECKING:
    from memory import Memory

SHARE_OF_THE_TIMEOUT = 0.7
"""The rest is for Python to start, so that mem can say why it gave up before the host gives up on it."""
READING_SECONDS = 10
TOO_SLOW = "Memory did not answer in time; another mem may be holding it. If this goes on, run `mem doctor`."


def hook(host: str, quiet: bool = False) -> None:
    """Answer a hook of claude, codex or gemini. `mem connect` sets this up.

    With --quiet, a session's start gives the model nothing, and core comes with the first prompt.
    """
    run = _Run()
    try:
        run.respond(host, quiet)
    except (MemError, OSError) as error:
        run.fail(error)
    except Exception as error:  # noqa: BLE001
        run.fail(MemError(f"The hook failed with {type(error).__name__}. Run `mem doctor`."))
    run.finish()


class _Run:
    """Whatever goes wrong, the host gets an answer that it can read, in time."""

    def __init__(self) -> None:
        self._event: HostEvent | None = None
        self._answer = Answer()
        self._faults: list[str] = []
        self._is_heard = True
        """Whether the host shows a message in the answer."""
        self._printing = threading.Lock()
        self._timer = self._give_up_after(READING_SECONDS)

    def respond(self, host: str, is_quiet: bool) -> None:
        if host not in HOSTS:
            raise InputError(f"There is no host {host!r}. The hosts are: {', '.join(HOSTS)}.")
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError(f"This reads an agent's event on standard input. `mem connect {host}` sets that up.")
        self._event = event = read_event(HOSTS[host], sys.stdin.buffer.read(), os.environ)
        self._timer.cancel()
        self._timer = self._give_up_after(SECONDS[event.moment] * SHARE_OF_THE_TIMEOUT)
        if AGENT_SHELL in os.environ:
            raise NotTheUserError("run a hook")
        if not event.project.is_dir():
            raise InputError(f"The session's folder, {event.project}, is not there. Start it in one that is.")
        place = locate(event.project, default_home(), self._faults.append)
        if event.moment is Moment.BEFORE_CALL:
            self._check(event, place)
            return
        from agent.hosts.responder import Responder

        with self._open(place) as memory:
            self._answer = Responder(memory, event).answer(is_quiet=is_quiet)

    def fail(self, error: Exception) -> None:
        self._is_heard = not isinstance(error, UnknownEventError)
        self._faults.append(str(error) if isinstance(error, MemError) else f"{error}. Run `mem doctor`.")

    def finish(self) -> None:
        self._timer.cancel()
        with self._printing:
            self._print()

    def _check(self, event: HostEvent, place: Place) -> None:
        with ExitStack() as stack:
            opened = cache(lambda: stack.enter_context(self._open(place)))
            cores = plain_cores(place)
            if cores is None:
                cores = [opened().read_core(scope) for scope in Scope]
            self._answer = Answer(refusal=refusal_of(HostCall.of(event), place.root, cores))
            if self._answer.refusal and event.session:
                from agent.hosts.responder import Responder

                Responder(opened(), event).note_core_quoted()

    def _open(self, place: Place) -> "Memory":
        from cli import bootstrap, settings

        return bootstrap.memory_at(place, settings.load(place), self._faults.append)

    def _give_up_after(self, seconds: float) -> threading.Timer:
        """A thread, because no signal interrupts SQLite's wait for a lock. A store is safe from any sudden end."""

        def give_up() -> None:
            with self._printing:
                try:
                    self._faults.append(TOO_SLOW)
                    self._print()
                finally:
                    os._exit(0)

        timer = threading.Timer(seconds, give_up)
        timer.daemon = True
        timer.start()
        return timer

    def _print(self) -> None:
        news = [f"mem: {fault}" for fault in self._faults if self._is_news(fault)]
        notice = "\n".join(filter(None, [self._answer.notice, *(news if self._is_heard else ())]))
        with suppress(OSError):  # The host may have gone.
            if news and not self._is_heard:
                print("\n".join(news), file=sys.stderr, flush=True)
            if line := write_answer(self._event, self._answer._replace(notice=notice)):
                print(line, flush=True)
        self._faults, self._answer = [], Answer()

    def _is_news(self, fault: str) -> bool:
        from agent.hosts.faults import is_news

        moment = self._event and self._event.moment
        if moment is Moment.SESSION_END:
            return False  # Nobody is there to read it, and the next start does this work again.
        try:
            return is_news(default_home(), self._event.session if self._event else "", fault)
        except OSError:
            return moment in (None, Moment.START, Moment.PROMPT)
