"""Connecting to a Postgres database. A URL may hold a password, so only its `address` is ever shown or stored."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import unquote

if TYPE_CHECKING:
    import psycopg

Connection: TypeAlias = "psycopg.Connection[tuple[Any, ...]]"

SCHEMES = ("postgresql://", "postgres://")
# A bare `@` or `/` in a password makes libpq take part of it for the host or the port, and quote that in its errors.
URL = re.compile(
    r"(?P<scheme>postgres(?:ql)?://)(?:(?P<user>[^:@/]*)(?::[^@/]*)?@)?"
    r"(?P<place>(?:,?(?:\[[^]@]*\]|[^]:@/?,[]*+)(?::\d++)?)*+(?:/[^@?]*)?)(?:\?(?P<query>\w+=[^@&]*(?:&\w+=[^@&]*)*))?"
)
SECRET_OPTION = re.compile(r"\w*(password|secret|scram)\w*=", re.IGNORECASE)
MALFORMED = (
    "the URL must be like postgresql://user@host:5432/database, "
    "with any space, @, /, & or % in a name or password percent-encoded"
)
NO_DRIVER = (
    "Postgres needs mem's extra `postgres`. "
    "In a checkout of mem, install it with `uv tool install '.[postgres]'` or `pipx install '.[postgres]'`"
)


class PostgresError(Exception):
    """The cause, on one line with no full stop and no password, to be quoted in the caller's own message."""

    def __init__(self, cause: str, sqlstate: str | None = None) -> None:
        super().__init__(cause)
        self.sqlstate = sqlstate


class PostgresTimeoutError(PostgresError):
    """The server did not answer in time."""


def is_url(text: str) -> bool:
    return text.startswith(SCHEMES)


def address(url: str) -> str:
    """The URL without its password. Raises `PostgresError` if it is malformed."""
    parts = URL.fullmatch(url)
    if not parts or " " in url or not url.isprintable() or "\0" in unquote(url):
        raise PostgresError(MALFORMED)
    user = f"{parts['user']}@" if parts["user"] else ""
    query = "&".join(option for option in (parts["query"] or "").split("&") if not SECRET_OPTION.match(option))
    return f"{parts['scheme']}{user}{parts['place']}{'?' if query else ''}{query}"


def without_password(text: str) -> str:
    """Any setting, fit to show. Of a malformed URL only the scheme is left, as any other part may be the password."""
    try:
        return address(text) if is_url(text) else text
    except PostgresError:
        return SCHEMES[0]


@contextmanager
def connect(url: str, seconds: float = 8) -> Iterator[Connection]:
    """A connection in autocommit mode. Any error of the driver's within the block is raised as a `PostgresError`.

    `seconds` limits connecting, and how long a lost network goes unnoticed. `transaction` limits statements.
    """
    address(url)
    try:
        import psycopg
    except ImportError:
        raise PostgresError(NO_DRIVER) from None
    try:
        psycopg.conninfo.conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):  # libpq's message quotes the part that it could not read.
        raise PostgresError(MALFORMED) from None
    try:
        with psycopg.connect(
            url,
            autocommit=True,
            prepare_threshold=None,  # A pooler may give each transaction another session.
            client_encoding="utf8",
            fallback_application_name="mem",
            connect_timeout=math.ceil(seconds),
            keepalives_idle=math.ceil(seconds),
            tcp_user_timeout=math.ceil(seconds * 1000),
        ) as connection:
            yield connection
    except (psycopg.errors.ConnectionTimeout, psycopg.errors.QueryCanceled) as error:
        raise PostgresTimeoutError("it did not answer in time", error.sqlstate) from None
    except psycopg.Error as error:
        raise PostgresError(_cause(error), error.sqlstate) from None
    except UnicodeError:  # From looking up a host whose name can't be one.
        raise PostgresError(MALFORMED) from None


@contextmanager
def transaction(connection: Connection, seconds: float) -> Iterator[None]:
    """A transaction in which the server cancels any statement that takes longer than `seconds`."""
    with connection.transaction():
        connection.execute("SELECT set_config('statement_timeout', %s, true)", [str(math.ceil(seconds * 1000))])
        yield


def _cause(error: "psycopg.Error") -> str:
    """The first line only: the others may quote a row."""
    line = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
    return " ".join(line.rpartition("failed: ")[2].removeprefix("FATAL:").split()).rstrip(".")
