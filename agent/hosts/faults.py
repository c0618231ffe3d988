"""Telling the user of a fault once, although each hook is a new process and the store may be what has failed."""

import hashlib
import re
import time
from contextlib import suppress
from datetime import date
from pathlib import Path

FOLDER = "told"
KEPT_SECONDS = 7 * 24 * 3600


def is_news(home: Path, session: str, fault: str) -> bool:
    """True once for each fault in a session, or with no session once a day. `OSError` means that it can't tell."""
    kind = f"{session or date.today()} {re.sub(r'[0-9]+', '', fault)}"  # noqa: DTZ011
    folder = home / FOLDER
    home.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    try:
        (folder / hashlib.sha256(kind.encode(errors="replace")).hexdigest()[:32]).touch(0o600, exist_ok=False)
    except FileExistsError:
        return False
    for mark in folder.iterdir():
        with suppress(OSError):
            if mark.stat().st_mtime < time.time() - KEPT_SECONDS:
                mark.unlink()
    return True
