"""Running the real command: in this process, which imports litellm only once, or in a terminal of its own."""

import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pexpect
import pytest

from cli.app import run

COMMAND = str(Path(sys.executable).with_name("mem"))
PROMPT = "\x1b[?2004h"
"""The REPL asks for bracketed paste each time it starts to wait for a line."""


class Driver:
    def __init__(self, folder, repo, endpoint, monkeypatch, capsys):
        self.folder, self.repo, self.endpoint = folder, repo, endpoint
        self.home = folder / "mem-home"
        self._patch, self._capture = monkeypatch, capsys
        self.out = self.err = ""
        (folder / "home").mkdir()
        self.set(HOME=folder / "home", MEM_HOME=self.home, MEM_SLEEP="off", PROMPT_TOOLKIT_NO_CPR="1")
        self.set(MEM_MODEL="openai/scripted", MEM_API_BASE=endpoint.url, MEM_CONTEXT_WINDOW=32_768)
        monkeypatch.setattr("signal.signal", lambda *_: None)

    def set(self, **variables):
        for name, value in variables.items():
            self._patch.delenv(name, raising=False) if value is None else self._patch.setenv(name, str(value))

    def __call__(self, *arguments, code=0, stdin=b"", cwd=None):
        """What it printed on standard output."""
        (self.folder / "stdin").write_bytes(stdin)
        self._patch.chdir(cwd or self.repo)
        self._patch.setattr(sys, "argv", ["mem", *map(str, arguments)])
        with (self.folder / "stdin").open() as file, pytest.raises(SystemExit) as ending:
            self._patch.setattr(sys, "stdin", file)
            run()
        self.out, self.err = self._capture.readouterr()
        assert ending.value.code == code, self.out + self.err
        return self.out

    def json(self, *arguments, **options):
        (line,) = self(*arguments, "--json", **options).splitlines()
        return json.loads(line)

    def remember(self, *arguments, **options):
        return self.json("remember", *arguments, **options)["id"]

    def recalled(self, *arguments, **options):
        return [hit["text"] for hit in self.json("recall", *arguments, **options)]

    def turn(self, text, *answers, flags=("--yes",), **options):
        """The requests that it made."""
        before = len(self.endpoint.requests)
        self.endpoint.script.extend(answers)
        self("-p", text, *flags, **options)
        return self.endpoint.requests[before:]

    @contextmanager
    def terminal(self, *arguments, columns=100, redirect=""):
        line = ["-c", f'exec "$@" {redirect}', "sh", COMMAND, *arguments]
        child = pexpect.spawn(
            "sh", line, cwd=self.repo, env=os.environ, encoding="utf-8", timeout=90, dimensions=(40, columns)
        )
        try:
            yield Terminal(child)
        finally:
            child.close(force=True)

    def files_holding(self, text):
        return [path for path in self.home.rglob("*") if path.is_file() and text.encode() in path.read_bytes().lower()]


class Terminal:
    def __init__(self, child):
        self.child = child

    def enter(self, line, *expected):
        """Wait for the prompt, send a line, and wait for these texts in turn."""
        self.child.expect_exact(PROMPT)
        self.press(f"{line}\r", *expected)

    def press(self, keys, *expected):
        self.child.send(keys)
        for text in expected:
            self.child.expect_exact(text)

    def leave(self):
        self.enter("/exit")
        return self.wait()

    def wait(self):
        self.child.expect(pexpect.EOF)
        self.child.close()
        return self.child.exitstatus
