"""A command's output as plain text, in bounded memory however much of it there is."""

import re

OUTPUT_BYTES = 990_000
"""With the notes around it, under the megabyte that the journal keeps of a result."""

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Transcript:
    def __init__(self) -> None:
        self._head = bytearray()
        self._tail = bytearray()
        self._total = 0
        self._unshown = b""

    def add(self, data: bytes) -> str:
        """Take more output; return the lines that it completes, for showing as they come."""
        room = OUTPUT_BYTES // 2 - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -OUTPUT_BYTES // 2]
        self._total += len(data)
        if self._total <= OUTPUT_BYTES:
            lines, newline, self._unshown = (self._unshown + data).rpartition(b"\n")
            return plain(lines + newline)
        self._unshown = b""
        return "\n[Too much output to show as it comes.]\n" if self._total - len(data) <= OUTPUT_BYTES else ""

    def unfinished_line(self, *, final: bool) -> str:
        """What is left to show. Until the end, a line that may yet be redrawn or is cut in mid-code is held back."""
        line = self._unshown
        if not final and (b"\r" in line or not line[-1:].isascii() or b"\x1b" in line.rpartition(b"m")[2]):
            return ""
        self._unshown = b""
        return plain(line)

    def text(self) -> str:
        missing = self._total - len(self._head) - len(self._tail)
        gap = f"\n[{missing:,} bytes left out]\n".encode() if missing else b""
        return plain(bytes(self._head + gap + self._tail))


def with_status(text: str, status: str) -> str:
    separator = "\n" if text and not text.endswith("\n") else ""
    return f"{text}{separator}[{status}]"


def plain(data: bytes) -> str:
    """Without colours and other terminal codes, and with only the last state of a line that was redrawn."""
    # As a terminal reads it. Output joins many sources and is cut anywhere, so it has no one encoding to find.
    lines = ESCAPE.sub("", data.decode(errors="replace")).split("\n")
    return CONTROL.sub("", "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))
