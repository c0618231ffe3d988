"""What memory does at each of a host's events. Rules that bind are in `rules`, since they need no store."""

from agent.context.task import task_in
from agent.hosts.calls import HostCall
from agent.hosts.catalog import GEMINI, Moment
from agent.hosts.context import Context
from agent.hosts.protocol import Answer, HostEvent
from agent.prompts import prompt
from memory import Hit, Memory, Scope, Search
from memory.ids import SHAPE

EMBEDDING_SECONDS = 2


class Responder:
    def __init__(self, memory: Memory, event: HostEvent) -> None:
        self._memory = memory
        self._event = event
        self._session = memory.host_session(event.host.format, event.session, event.transcript, event.agent)
        self._session.shorten_lock_wait()

    def answer(self, *, is_quiet: bool = False) -> Answer:
        """With `is_quiet`, a start gives the model nothing, and core comes with the first prompt."""
        match self._event.moment:
            case Moment.START:
                return self._start(is_quiet)
            case Moment.PROMPT:
                return self._prompt()
            case Moment.AFTER_CALL:
                return self._after_call(HostCall.of(self._event))
            case Moment.TURN_END:
                self._session.mark_active()
                self._session.take_in(self._event.text("last_assistant_message"))
                self._memory.embed(EMBEDDING_SECONDS)
            case Moment.SESSION_END:
                self._session.take_in()
        return Answer()

    def note_core_quoted(self) -> None:
        """Some of core has reached the transcript in another way, such as in a refusal. A forget has to know."""
        for news in map(self._session.core_news, Scope):
            if news.revision.text and not news.known:
                self._session.note_core(news.scope, news.revision, 0)

    def _start(self, is_quiet: bool) -> Answer:
        source, is_main = self._event.text("source"), not self._event.agent
        if is_main:
            self._session.mark_active()
            self._memory.catch_up_with_hosts()
            if source != "resume":
                self._session.mark_compacted()
        return Answer() if is_quiet else self._with_core(self._open_work() if is_main else [], [])

    def _prompt(self) -> Answer:
        self._session.mark_active()
        work = []
        # Gemini CLI's start hook is quiet and does not run after a compaction, so the open work goes with a prompt.
        if self._event.host is GEMINI:
            self._look_for_a_summary()
            work = self._open_work()
        text, known = self._event.prompt, self._session.in_view()
        recalled = self._memory.search(Search(text, auto=True, exclude=known)) if text.strip() else []
        return self._with_core(work, [*self._about_code({}, text, text), *recalled])

    def _after_call(self, call: HostCall) -> Answer:
        if call.asked_of_memory:
            self._note_what_was_read(call)
            return Answer()
        # A traceback in a source file is not something that has just happened.
        seen = call.seen(self._memory.place.root)
        hits = self._about_code(seen, call.output if call.command and not seen else "")
        if not hits:
            return Answer()
        with self._session.giving():
            context = Context(self._session)
            context.add_hits(hits)
        return Answer(context.text)

    def _about_code(self, seen: dict[str, range | None], output: str, task: str = "") -> list[Hit]:
        from memory.anchors.tracebacks import frames_in

        if not (seen or frames_in(output, self._memory.place.root)):
            return []
        task = task or task_in(self._session.requests(2))
        return self._memory.about_code(seen, output, task=task, session=self._session.id, shown=self._session.in_view())

    def _with_core(self, work: list[Hit], hits: list[Hit]) -> Answer:
        cores = [self._session.core_news(scope) for scope in (Scope.GLOBAL, Scope.REPO)]
        with self._session.giving():
            context = Context(self._session)
            for news in cores:
                context.add_core(news)
            context.add_hits(work, prompt("open_work"))
            ids = ", ".join(hit.id for hit in context.add_hits(hits))
        return Answer(context.text, notice=ids and f"mem recalled {ids}. `mem show ID` shows each with its sources.")

    def _open_work(self) -> list[Hit]:
        from agent.context.carryover import open_work

        return open_work(self._memory)

    def _look_for_a_summary(self) -> None:
        """Gemini CLI's PreCompress comes before every step, so only its transcript tells of a compaction."""
        from memory.importers.formats.gemini import count_summaries

        if self._event.transcript and (count := count_summaries(self._event.transcript)) > self._session.compactions:
            self._session.mark_compacted(count)

    def _note_what_was_read(self, call: HostCall) -> None:
        """What the model asked memory for is in its transcript too, and need not come again unasked."""
        self._session.note_ids(SHAPE.findall(call.output))
        if call.asked_of_memory == "core":
            self.note_core_quoted()
