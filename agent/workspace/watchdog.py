"""Keeping a process group from outliving mem."""

import os
import subprocess


class Watchdog:
    """Kills the group when its own input ends. That comes with mem's end, even by kill -9, which no handler sees."""

    def __init__(self, group: int) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", f"read _ || kill -s KILL -- -{group}"],
            env={},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def is_watching(self) -> bool:
        return self._process.returncode is None

    def kill_group(self) -> None:
        self._process.communicate()

    def dismiss(self) -> None:
        self._process.communicate(b"\n")


def signal_group(group: int, number: int) -> bool:
    """Signal a process group, and return False if none of its processes is left."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True
