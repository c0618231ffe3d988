"""Another agent, as far as mem can tell: it sends hook events, and writes a transcript."""

import json
from uuid import uuid4

from agent.hosts.catalog import HOSTS, Moment


class FakeHost:
    """Its transcript has Claude Code's format."""

    def __init__(self, mem, name="claude", session="s1"):
        self.mem, self.name, self.session = mem, name, session
        self.transcript = mem.folder / f"{session}.jsonl"
        self.last = None
        """The id of the row that the next one follows."""

    def send(self, event, **fields):
        """The answer. `event` is a `Moment`, or the host's own name for one."""
        name = next((name for name, moment in HOSTS[self.name].events.items() if moment is event), event)
        given = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.mem.repo)}
        data = json.dumps(given | {"hook_event_name": name} | fields).encode()
        return json.loads(self.mem("hook", self.name, stdin=data, cwd=self.mem.folder) or "{}")

    def context(self, event, **fields):
        return self.send(event, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self, source="startup"):
        return self.context(Moment.START, source=source)

    def prompt(self, text):
        context = self.context(Moment.PROMPT, prompt=text)
        self.write("user", text)
        return context

    def end_turn(self, reply="Done."):
        self.write("assistant", reply)
        return self.send(Moment.TURN_END, last_assistant_message=reply)

    def write(self, role, content):
        row = {"type": role, "uuid": uuid4().hex, "parentUuid": self.last, "sessionId": self.session}
        with self.transcript.open("a") as file:
            print(json.dumps(row | {"message": {"role": role, "content": content}}), file=file)
        self.last = row["uuid"]
