"""Commands that go on in the background, through turns and interruptions, until they end or mem does."""

import math
import threading
from collections.abc import Callable, Generator
from pathlib import Path

from agent.cancel import NEVER
from agent.events import ToolOutput
from agent.tool import Output, ToolError
from agent.workspace.process import ProcessGroup
from agent.workspace.process_output import Transcript, with_status
from memory.text.shorten import one_line


class Job:
    """A thread of its own keeps reading the output, so that the command never stalls on a full pipe."""

    def __init__(self, number: int, command: str, group: ProcessGroup, clean_up: Callable[[], object]) -> None:
        self.number = number
        self.command = command
        self.group = group
        self.ended = threading.Event()
        self._unread = Transcript()
        self._lock = threading.Lock()
        self._is_stopped = False
        threading.Thread(target=self._keep, args=(clean_up,), name=f"job {number}", daemon=True).start()

    @property
    def state(self) -> str:
        if not self.ended.is_set():
            return "running"
        return "stopped" if self._is_stopped else str(self.group.status)

    @property
    def has_failed(self) -> bool:
        return self.state not in ("running", "stopped", "exit 0")

    def new_output(self) -> str:
        """What it has printed since the last call."""
        with self._lock:
            unread, self._unread = self._unread, Transcript()
        return unread.text()

    def stop(self) -> None:
        """Returns at once; `ended` tells when it is gone."""
        self._is_stopped |= not self.ended.is_set()

    def _keep(self, clean_up: Callable[[], object]) -> None:
        try:
            for data in self.group.rest():
                with self._lock:
                    self._unread.add(data)
                if self._is_stopped:
                    break
            self.group.end()
            clean_up()
        finally:
            self.ended.set()


class Jobs:
    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._lock = threading.Lock()

    @property
    def running(self) -> list[Job]:
        return [job for job in self._jobs if not job.ended.is_set()]

    def adopt(self, command: str, group: ProcessGroup, clean_up: Callable[[], object]) -> Job:
        """`clean_up` is called once nothing of the group is left."""
        with self._lock:
            self._jobs.append(Job(len(self._jobs) + 1, command, group, clean_up))
            return self._jobs[-1]

    def get(self, number: int) -> Job:
        if 1 <= number <= len(self._jobs):
            return self._jobs[number - 1]
        known = "; ".join(f"{job.number} ({job.state}): {one_line(job.command, 60)}" for job in self._jobs)
        advice = f"The jobs are: {known}" if known else "None was started since mem was, and jobs end with mem."
        raise ToolError(f"There is no job {number}. {advice}")

    def close(self) -> None:
        for job in self._jobs:
            job.stop()
        for job in self._jobs:
            job.ended.wait()


def run_for_user(command: str, cwd: Path) -> Generator[ToolOutput, None, Output]:
    """Run the user's own command, with their whole environment and no time limit, and yield its output as it comes."""
    group = ProcessGroup(command, cwd, env=None)
    text = yield from group.follow(math.inf, NEVER)
    status, note = str(group.status), ""
    if group.lingers():
        # A job keeps reading the pipe. This one is in no session's list, so the model can't read or stop it.
        Jobs().adopt(command, group, clean_up=lambda: None)
        note = "; what it started in the background runs until mem exits, and its output is dropped"
    else:
        group.end()
    return Output(with_status(text, status + note), status, failed=group.shell.returncode != 0)
