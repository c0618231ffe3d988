"""Time mem against plain baselines, taking turns within one run, and print the ratios.

    python -m benchmarks.speed FILE... [--sizes 10000 100000]

The archive is made of halves of the messages in these files, which are in the plain import format, joined at random.
The model is a local endpoint that answers at once. If `aider` is on PATH, its turn is timed too.
"""

import argparse
import json
import os
import pty
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle, pairwise
from pathlib import Path
from queue import SimpleQueue
from statistics import median

from memory import Memory
from tests.scripted import Endpoint, call, say

MEM = str(Path(sys.executable).with_name("mem"))
PLAIN = (sys.executable, "-P", str(Path(__file__).with_name("baselines.py")))
LIBRARIES = "import typer, rich.console, rich.table"
QUERY = "Which release made the full-text index update by itself?"
MARKER = "zebrafinch"
LEAST_ROUNDS = 5
LEAST_SECONDS = 15
"""A quick command takes many rounds to give a steady figure."""
SESSION_LENGTH = 40
WARM_QUERIES = 100
STEPS = 500
TYPING_SECONDS = 0.5
"""Before a message is typed, and again before Enter."""
PATIENCE_SECONDS = 120
SHOWN_PROMPT = b"\x1b[?2004h"


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float = 0


class Bench:
    def __init__(self, folder: Path, endpoint: Endpoint) -> None:
        self.folder, self.endpoint = folder, endpoint
        (folder / "work").mkdir(parents=True)
        kept = {name: value for name, value in os.environ.items() if name.startswith(("PATH", "HF_", "SSL_"))}
        self.environment = {"HF_HOME": str(Path.home() / ".cache/huggingface")} | kept
        self.environment |= {"HOME": str(folder), "MEM_HOME": str(folder / "home"), "LANG": "C.UTF-8", "TERM": "xterm"}
        self.environment |= {"MEM_MODEL": "openai/instant", "MEM_API_BASE": endpoint.url, "MEM_SLEEP": "off"}
        self.environment |= {"LITELLM_OFFLINE_MODE": "true", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        self.environment |= {"ORT_DISABLE_TELEMETRY": "1", "PROMPT_TOOLKIT_NO_CPR": "1"}

    def run(self, *command: str | Path, stdin: int = subprocess.DEVNULL) -> Cost:
        """The memory is that of the largest process, not the sum with Chroma's."""
        started = time.perf_counter()
        process = self._start(command, stdin, subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{command} failed:\n{(self.folder / 'errors').read_text()}")
        return Cost(time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))

    def turn(self) -> Cost:
        self.endpoint.script.append(say())
        return self.run(MEM, "-p", QUERY)

    def hook(self, name: str, **fields: object) -> Cost:
        """One event from Claude Code. Its session is new, since a hook shows nothing twice in one."""
        event = {"hook_event_name": name, "session_id": str(time.time_ns()), "cwd": str(self.folder / "work"), **fields}
        (self.folder / "event.json").write_text(json.dumps(event))
        with (self.folder / "event.json").open() as file:
            return self.run(MEM, "hook", "claude", stdin=file.fileno())

    def until_the_prompt(self) -> Cost:
        ours, theirs = pty.openpty()
        started, screen = time.perf_counter(), b""
        with self._start([MEM], theirs, theirs):
            os.close(theirs)
            while SHOWN_PROMPT not in screen:
                screen += os.read(ours, 4096)
            cost = Cost(time.perf_counter() - started)
            os.write(ours, b"/exit\r")
            drain(ours)
        os.close(ours)
        return cost

    @contextmanager
    def chat(self, messages: Sequence[str], *command: str | Path) -> Iterator[Callable[[], Cost]]:
        """Keep a command open in a terminal. Each call types a message, and times from Enter to the model's request."""
        ours, theirs = pty.openpty()
        waiting, arrivals = cycle(messages), SimpleQueue[float]()

        def answer(_: object) -> object:
            arrivals.put(time.perf_counter())
            return say()

        def send(line: str) -> float:
            for keys in (line, "\r"):
                time.sleep(TYPING_SECONDS)
                os.write(ours, keys.encode())
            return time.perf_counter()

        def until_the_request() -> Cost:
            self.endpoint.script.append(answer)
            started = send(next(waiting))
            return Cost(arrivals.get(timeout=PATIENCE_SECONDS) - started)

        with self._start(command, theirs, theirs):
            os.close(theirs)
            threading.Thread(target=drain, args=(ours,), daemon=True).start()
            try:
                yield until_the_request
            finally:
                send("/exit")
        os.close(ours)

    def memory(self) -> Memory:
        return Memory.open(self.folder / "work", home=self.folder / "home")

    def steps(self) -> list[float]:
        """The time from each step of one long turn to the next, in a window of 32,768 tokens."""
        # Each step reads another file, since a turn that only repeats itself is ended.
        names = [f"notes-{number}.txt" for number in range(STEPS)]
        for name in names:
            (self.folder / "work" / name).write_text(f"A line of {name}.\n" * 30)
        self.endpoint.script = deque([*(call("read_file", path=name) for name in names), say()])
        command = [MEM, "-p", "Read the notes.", "--events", "--max-steps", str(STEPS + 1)]
        options = {"cwd": self.folder / "work", "env": self.environment, "stdin": subprocess.DEVNULL}
        with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:  # type: ignore[call-overload]
            times = [time.perf_counter() for line in process.stdout if json.loads(line)["type"] == "replied"]
        return [later - earlier for earlier, later in pairwise(times)]

    def _start(self, command: Sequence[str | Path], stdin: int, stdout: int) -> "subprocess.Popen[bytes]":
        with (self.folder / "errors").open("wb") as errors:
            folder, environment = self.folder / "work", self.environment
            return subprocess.Popen(command, cwd=folder, env=environment, stdin=stdin, stdout=stdout, stderr=errors)


def drain(terminal: int) -> None:
    """Read what a command prints until it ends."""
    with suppress(OSError):
        while os.read(terminal, 4096):
            pass


def kibibytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**10


def in_turns(ours: Callable[[], Cost], theirs: Callable[[], Cost]) -> list[Cost]:
    """Each one's median, after a round that warms the caches."""
    ours()
    theirs()
    rounds, end = list[tuple[Cost, Cost]](), time.monotonic() + LEAST_SECONDS
    while len(rounds) < LEAST_ROUNDS or time.monotonic() < end:
        rounds.append((ours(), theirs()))
    return [
        Cost(median(cost.seconds for cost in costs), median(cost.mebibytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def warm_recall(benches: Sequence[Bench], queries: Sequence[str]) -> list[float]:
    """The median for each archive, in one process that has them all open."""

    def timed(memory: Memory, query: str) -> float:
        started = time.perf_counter()
        memory.recall(query)
        return time.perf_counter() - started

    with ExitStack() as opened:
        memories = [opened.enter_context(bench.memory()) for bench in benches]
        rounds = [[timed(memory, query) for memory in memories] for query in (QUERY, *queries)][1:]
    return [median(times) for times in zip(*rounds, strict=True)]


def spliced(texts: Sequence[str], count: int, seed: int) -> Iterator[str]:
    chance = random.Random(seed)
    for _ in range(count):
        first, second = chance.choice(texts).split(), chance.choice(texts).split()
        yield " ".join(first[: len(first) // 2 + 1] + second[len(second) // 2 :])


def measure(
    bench: Bench, texts: Sequence[str], queries: Sequence[str], size: int
) -> Iterator[tuple[str, float, float]]:
    """What was timed, mem's figure and the baseline's."""

    def versus(ours: Callable[[], Cost], *baseline: str | Path) -> tuple[float, float]:
        mine, theirs = in_turns(ours, lambda: bench.run(*baseline))
        return mine.seconds, theirs.seconds

    messages, chroma, python = bench.folder / "messages.jsonl", bench.folder / "chroma", (sys.executable, "-c")
    lines = list(spliced(texts, size, seed=1))
    lines[size // 2] = f"The host is {MARKER}."
    rows = ({"session": str(number // SESSION_LENGTH), "text": text} for number, text in enumerate(lines))
    messages.write_text("".join(json.dumps(row) + "\n" for row in rows))

    imported, built = bench.run(MEM, "import", messages).seconds, bench.run(*PLAIN, "add", chroma, messages).seconds
    yield "import / embedding and adding to plain Chroma", imported, built
    yield "disk, KiB a message / the same", kibibytes_in(bench.folder / "home") / size, kibibytes_in(chroma) / size
    yield "`--help` / importing typer and rich", *versus(lambda: bench.run(MEM, "--help"), *python, LIBRARIES)
    by_keyword = (MEM, "recall", QUERY, "--mode", "keyword")
    yield "keyword recall / the same", *versus(lambda: bench.run(*by_keyword), *python, LIBRARIES)
    yield (
        "to the prompt / those and prompt-toolkit",
        *versus(bench.until_the_prompt, *python, f"{LIBRARIES}, prompt_toolkit"),
    )
    yield (
        "cold recall / a plain Chroma query",
        *versus(lambda: bench.run(MEM, "recall", QUERY), *PLAIN, "ask", chroma, QUERY),
    )
    on_prompt = partial(bench.hook, "UserPromptSubmit", prompt=QUERY)
    yield "a prompt's hook / the same", *versus(on_prompt, *PLAIN, "ask", chroma, QUERY)
    on_call = partial(bench.hook, "PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    yield "a call's hook / importing typer and rich", *versus(on_call, *python, LIBRARIES)
    turn, bare = in_turns(bench.turn, lambda: bench.run(*PLAIN, "call", bench.endpoint.url))
    yield "a turn / a bare litellm call", turn.seconds, bare.seconds
    yield "its peak memory, MiB / the same", turn.mebibytes, bare.mebibytes
    with bench.chat(queries, MEM) as repl, bench.chat(queries, *PLAIN, "chat", chroma, bench.endpoint.url) as loop:
        entered, looped = in_turns(repl, loop)
    yield "Enter to the request / a loop of Chroma and litellm", entered.seconds, looped.seconds
    if aider := shutil.which("aider"):
        # Told of the model, it does not wait for a price list from the network.
        known = {"openai/instant": {"litellm_provider": "openai", "mode": "chat", "max_input_tokens": 32_768}}
        (bench.folder / ".aider.model.metadata.json").write_text(json.dumps(known))
        quiet = ("--no-git", "--yes-always", "--no-check-update", "--no-analytics", "--no-show-model-warnings")
        model = ("--model", "openai/instant", "--openai-api-base", bench.endpoint.url, "--openai-api-key", "none")
        yield "a turn / aider's", *versus(bench.turn, aider, *quiet, *model, "--message", QUERY)
    yield "forget / embedding and adding", bench.run(MEM, "forget", MARKER, "--yes").seconds, built


def report(what: str, ours: float, theirs: float) -> None:
    print(f"{what:<52}{ours:9.3f} /{theirs:9.3f} = {ours / theirs:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000], metavar="MESSAGES")
    arguments = parser.parse_args()
    texts = [json.loads(line)["text"] for file in arguments.files for line in file.read_bytes().splitlines()]
    # Words alone, since a REPL takes a line with `/`, `!` or `@` for more than a message.
    queries = [" ".join(re.findall(r"\w+", text)[:12]) or QUERY for text in spliced(texts, WARM_QUERIES, seed=2)]
    endpoint = Endpoint()
    with tempfile.TemporaryDirectory() as scratch:
        steps = Bench(Path(scratch, "steps"), endpoint).steps()
        report("steps 401 to 500 / steps 101 to 200", median(steps[400:]), median(steps[100:200]))
        benches = {size: Bench(Path(scratch, str(size)), endpoint) for size in arguments.sizes}
        for size, bench in benches.items():
            print(f"\n{size:,} messages")
            for row in measure(bench, texts, queries, size):
                report(*row)
        for small, large in pairwise(benches):
            times = warm_recall([benches[large], benches[small]], queries)
            report(f"warm recall at {large:,} / at {small:,}", *times)
    endpoint.close()


if __name__ == "__main__":
    main()
