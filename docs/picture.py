"""Draw docs/session.svg: the screen of a real `mem` in tmux, whose model is scripted.

It needs tmux and a sandbox:

    .venv/bin/python -m docs.picture
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.repos import commit, git
from tests.scripted import Endpoint, call, say

COLUMNS = 92
MEM = str(Path(sys.executable).with_name("mem"))
FILES = {
    ".gitignore": "__pycache__/\n",
    "money.py": "def to_cents(amount):\n    return int(amount * 100 + 0.5) / 100\n",
    "refunds.py": "from money import to_cents\n\ndef refund(amount, share):\n    return round(amount * share, 2)\n",
    # The test is slow, so that there is time to type while it runs.
    "test_refunds.py": "import time\nfrom refunds import refund\n\n"
    "def test_half():\n    time.sleep(3)\n    assert refund(0.25, 0.5) == 0.13\n",
}
EARLIER = "Finance wants all money rounded with money.to_cents, never with round()."
ASKED = "Refunds are a cent off, fix the rounding."
TYPED_MEANWHILE = "And remember that we deploy only on Tuesdays."


def run_session(folder: Path, endpoint: Endpoint) -> str:
    repo = folder / "shop"
    repo.mkdir()
    for name, text in FILES.items():
        (repo / name).write_text(text)
    git(repo, "init")
    commit(repo, "Start")
    cache = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
    path = f"{Path(MEM).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "HOME": str(folder), "HF_HOME": cache, "LANG": "C.UTF-8"}
    environment |= {"MEM_HOME": str(folder / "memory"), "MEM_MODEL": "scripted", "MEM_API_BASE": endpoint.url}
    environment["MEM_CONTEXT_WINDOW"] = "128000"

    def run(*command: str) -> str:
        return subprocess.run(command, cwd=repo, env=environment, check=True, capture_output=True, text=True).stdout

    def tmux(*arguments: str) -> str:
        return run("tmux", "-S", str(folder / "tmux"), *arguments)

    def wait_for(text: str) -> None:
        deadline = time.monotonic() + 120
        while text not in tmux("capture-pane", "-p"):
            if time.monotonic() > deadline:
                raise SystemExit(f"{text!r} never came up:\n{tmux('capture-pane', '-p')}")
            time.sleep(0.5)

    run(MEM, "remember", EARLIER)
    run(MEM, "remember", "--core", "Tests run with pytest.")
    endpoint.script += [
        call("read_file", path="refunds.py"),
        call("edit_file", path="refunds.py", old="round(amount * share, 2)", new="to_cents(amount * share)"),
        call("shell", command="pytest -q"),
        call("core_memory_append", section="Project", text="We deploy only on Tuesdays."),
        say("`refund()` used `round()`. It now uses `to_cents`, as finance asked, and the test passes."),
    ]
    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", "40", f"{MEM} --sandbox")
    try:
        wait_for("›")
        tmux("send-keys", ASKED, "Enter")
        wait_for("shell pytest")
        tmux("send-keys", TYPED_MEANWHILE, "Enter")
        wait_for("of window")
        return tmux("capture-pane", "-p", "-e")
    finally:
        tmux("kill-server")


def main() -> None:
    endpoint = Endpoint()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        screen = run_session(Path(folder).resolve(), endpoint)
    endpoint.close()
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    lines = list(Text.from_ansi(screen).split())
    for above, line in zip([Text("top"), *lines], lines, strict=False):
        if line.plain.strip() or above.plain.strip():
            console.print(line)
    # rich's template would load a font from the network.
    start, stop = CONSOLE_SVG_FORMAT.index("@font-face"), CONSOLE_SVG_FORMAT.index(".{unique_id}-matrix")
    template = CONSOLE_SVG_FORMAT[:start] + CONSOLE_SVG_FORMAT[stop:]
    console.save_svg(str(Path(__file__).with_name("session.svg")), title="mem", theme=MONOKAI, code_format=template)


if __name__ == "__main__":
    main()
