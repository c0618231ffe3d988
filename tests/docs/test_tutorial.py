"""Each command in the `console` blocks of docs/tutorial.md is run, and must print what the page shows."""

import re
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.cli.driver import Driver
from tests.scripted import Endpoint, call, say

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"
BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ ([^\n]*<<'EOF'\n.*?^EOF|[^\n]*)\n(.*?)(?=^\$ |\Z)", re.MULTILINE | re.DOTALL)
ID = re.compile(r"\b[ms]_\w{9}\b")
VARYING = re.compile(r"\d{4}-\d\d-\d\d|\b[0-9a-f]{9}\b|(?<=a scan of )\d+")
"""Dates, a commit's hash, and the number of files in the stores."""
CUT = "  ...\n"
REPLIES = [
    call("read_file", path="prices.py"),
    call("edit_file", path="prices.py", old="round(amount * share, 2)", new="to_cents(amount * share)"),
    say("refund() used round(). It now uses to_cents(), as finance asked."),
]


def test_the_tutorial_shows_what_its_commands_print(tmp_path, monkeypatch, capsys):
    steps = [step for block in BLOCK.findall(PAGE.read_text()) for step in STEP.findall(block)]
    assert len(steps) == PAGE.read_text().count("\n$ ")
    with closing(Endpoint()) as endpoint:
        endpoint.script += REPLIES
        mem = Driver(tmp_path, tmp_path, endpoint, monkeypatch, capsys)
        (tmp_path / "home" / ".gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.com\n")
        # On a quick machine, the commit and the facts would otherwise have the same second, and no order.
        mem.set(GIT_AUTHOR_DATE="2020-03-02T09:00:00Z", GIT_COMMITTER_DATE="2020-03-02T09:00:00Z")
        monkeypatch.setattr(sys, "stderr", sys.stdout)
        real_ids = {}
        for command, shown in steps:
            printed = run(mem, with_ids(command, real_ids))
            if shown.endswith(CUT):
                printed = "".join(printed.splitlines(keepends=True)[: shown.count("\n") - 1]) + CUT
            real_ids = dict(zip(ID.findall(shown), ID.findall(printed), strict=False)) | real_ids
            assert VARYING.sub("…", printed) == VARYING.sub("…", with_ids(shown, real_ids)), command
    assert not endpoint.script and not endpoint.refusals


def with_ids(text, real_ids):
    return ID.sub(lambda id: real_ids.get(id[0], id[0]), text)


def run(mem, command):
    if command.startswith("mem "):
        return mem(*shlex.split(command)[1:])
    if command.startswith("cd "):
        mem.repo /= command.removeprefix("cd ")
        return ""
    return subprocess.run(command, shell=True, cwd=mem.repo, check=True, capture_output=True, text=True).stdout
