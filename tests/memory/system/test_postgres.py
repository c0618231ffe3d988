import sys

import pytest

from memory.system.postgres import PostgresError, PostgresTimeoutError, address, connect, transaction
from tests.postgres import PASSWORD
from tests.teams import free_port

pytest_plugins = ["tests.postgres"]


def failure(url):
    with pytest.raises(PostgresError) as caught, connect(url):
        pass
    return str(caught.value)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ann:hun?ter#2@db:5432/team", "postgresql://ann@db:5432/team"),
        ("postgres://db/team?password=hunter&sslmode=require", "postgres://db/team?sslmode=require"),
        ("postgresql://:hunter@[::1]:5432,db:5433/team?sslpassword=hunter", "postgresql://[::1]:5432,db:5433/team"),
        ("postgresql:///team?host=/run/postgresql", "postgresql:///team?host=/run/postgresql"),
    ],
)
def test_an_address_is_the_url_without_its_password(url, shown):
    assert address(url) == shown


@pytest.mark.parametrize(
    "rest",
    [
        *(
            f"ann:{password}@127.0.0.1:1/team"
            for password in ("a@hunter", "hunter/2", "hunter%zz", "hunter%ff", "a hunter")
        ),
        "127.0.0.1:1/team?password=a&hunter",
        "ann:hunter/team",
    ],
)
def test_a_malformed_url_is_refused_without_being_quoted(rest):
    cause = failure(f"postgresql://{rest}")
    assert "percent-encoded" in cause and "hunter" not in cause


def test_a_missing_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "pipx install '.[postgres]'" in failure("postgresql://127.0.0.1:1/team")


def test_a_failure_to_connect_gives_its_cause_alone(postgres):
    assert failure(postgres.replace(PASSWORD, "hunter")) == 'password authentication failed for user "mem"'
    assert failure(f"{postgres}_x").endswith('_x" does not exist')
    assert failure(f"postgresql://ann:hunter@127.0.0.1:{free_port()}/team") == "Connection refused"


def test_a_slow_statement_is_cancelled(postgres):
    with pytest.raises(PostgresTimeoutError), connect(postgres) as connection, transaction(connection, 0.05):
        connection.execute("SELECT pg_sleep(60)")
