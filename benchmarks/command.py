"""The real `mem` command, with a model of the caller's choice and a home that is thrown away."""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

EXECUTABLE = Path(sys.executable).with_name("mem")
PASSED_ON = ("MEM_API_BASE", "MEM_API_KEY", "MEM_CONTEXT_WINDOW", "MEM_EMBEDDER", "MEM_TEXT_TOOLS")
"""No other `MEM_` setting applies, so that neither the user's memory nor their team's takes part."""
BAD_USAGE = 2


@dataclass(frozen=True)
class Command:
    model: str
    folder: Path
    home: Path
    seconds: float
    log: Path | None = None
    """Gets a JSON line for each run, with all that it printed."""

    def run(self, *arguments: str) -> list[Any]:
        """The JSON lines that it printed. A run that failed or ran out of time is the model's loss, and is scored."""
        with subprocess.Popen(
            [EXECUTABLE, *arguments],
            cwd=self.folder,
            env=self.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            try:
                output, errors = process.communicate(timeout=self.seconds)
            except subprocess.TimeoutExpired:
                process.kill()
                output, errors = process.communicate()[0], f"No end after {self.seconds:g} s."
        if process.returncode == BAD_USAGE:
            raise SystemExit(errors.strip())
        if process.returncode:
            print(f"mem {' '.join(arguments)}: {errors.strip()}", file=sys.stderr)
        # A run that was killed may end in half a line.
        printed = [json.loads(line) for line in output.split("\n")[:-1]]
        if self.log:
            with self.log.open("a", encoding="utf-8") as file:
                row = {"home": self.home.name, "arguments": arguments, "printed": printed, "errors": errors}
                print(json.dumps(row), file=file)
        return printed

    def environment(self) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if name in PASSED_ON or not name.startswith("MEM_")}
        # The user's skills stay out too, but the embedder isn't fetched again.
        kept.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        return kept | {"HOME": str(self.home.parent), "MEM_HOME": str(self.home), "MEM_MODEL": self.model}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--seconds", type=float, default=900, help="the limit for one run of mem (%(default)s)")
    parser.add_argument("--log", type=Path, metavar="FILE", help="append every run's output, as JSON Lines")
