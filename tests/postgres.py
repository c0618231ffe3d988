"""A real Postgres server with pgvector, on loopback. `pytest_plugins = ["tests.postgres"]` gives a module the fixture.

PYTEST_DONT_REWRITE, or pytest warns that a module has imported this one first.
"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count
from pathlib import Path

import pytest

from tests.programs import missing
from tests.teams import free_port

PASSWORD = "open-sesame-4711"
NO_SERVER = "Postgres with pgvector is not installed: no pg_config on PATH belongs to one."
SERVER = pytest.StashKey()


@cache
def programs():
    """The folder of `initdb` and `postgres`, which Debian keeps off PATH. None if no installation has pgvector."""
    for pg_config in filter(None, (shutil.which("pg_config", path=folder) for folder in os.get_exec_path())):
        answer = subprocess.run([pg_config, "--bindir", "--sharedir"], capture_output=True, text=True, check=False)
        if answer.returncode == 0:
            binaries, shared = map(Path, answer.stdout.splitlines())
            if (binaries / "initdb").exists() and (shared / "extension/vector.control").exists():
                return binaries
    return None


def sql(url, statement, parameters=None):
    """The rows, if the statement gives any."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


class Server:
    def __init__(self, port):
        self.port, self._numbers = port, count(1)

    def url(self, database="postgres", user="mem"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """Its URL, for a superuser."""
        name = f"test_{next(self._numbers)}"
        sql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def new_account(self, url, *grants):
        """The URL of the same database for a new account, with grants such as `SELECT ON mem_facts`."""
        name = f"user_{next(self._numbers)}"
        sql(url, f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
        for grant in grants:
            sql(url, f"GRANT {grant} TO {name}")
        return self.url(url.rpartition("/")[2], name)


@contextmanager
def running_server(*settings):
    """`settings` are like `shared_buffers=1GB`."""
    user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root.
    # Not under pytest's folder, which no other user may enter.
    with tempfile.TemporaryDirectory(prefix="mem-postgres-", dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        account = ("--username=mem", "--pwfile=password", "--auth=scram-sha-256")
        initdb = [programs() / "initdb", "--pgdata=data", "--encoding=UTF8", "--locale=C", "--no-sync", *account]
        subprocess.run(initdb, check=True, **options)
        server, log = Server(free_port()), Path(folder, "log")
        command = [programs() / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(server.port), "-k", ""]
        command += [f"--{setting}" for setting in ("fsync=off", *settings)]
        with log.open("w") as errors, subprocess.Popen(command, stderr=errors, **options) as process:
            try:
                while "ready to accept connections" not in log.read_text():
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.05)
                yield server
            finally:
                process.send_signal(signal.SIGQUIT)


def server_of(config):
    """One for the test process, started when a test first needs it."""
    if SERVER not in config.stash:
        if not programs():
            missing(NO_SERVER)
        stack = ExitStack()
        config.add_cleanup(stack.close)
        config.stash[SERVER] = stack.enter_context(running_server())
    return config.stash[SERVER]


@pytest.fixture
def postgres(pytestconfig):
    """The URL of an empty database. It holds `PASSWORD`."""
    server = server_of(pytestconfig)
    url = server.new_database()
    yield url
    sql(server.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")
