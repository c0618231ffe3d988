"""One HTTP request, bounded in size and time. It sends no cookie and no credentials, and follows no redirect."""

import re
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass
from typing import TypeVar

import httpx

# Unlike httpx, it decompresses in small pieces, so a small body can't grow into gigabytes before it is measured.
import httpx2

from agent.cancel import POLL_SECONDS, CancelToken
from agent.llm.transport import address_of, proxy_for
from agent.overlap import in_background
from agent.tool import ToolError
from memory.text.shorten import one_line

MOST_BYTES = 5_000_000
HOST = re.compile(rb"[\w.:-]+")
HEADERS = {
    "User-Agent": "mem-assistant",
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip",
}

Value = TypeVar("Value")


@dataclass(frozen=True)
class Response:
    status: int
    location: str | None
    """Where a redirect leads."""
    media_type: str
    charset: str | None
    body: bytes
    is_cut: bool


class TimeLimit:
    """The seconds that several pieces of work have in all. Waiting for the user in between does not count."""

    def __init__(self, seconds: float, cancel: CancelToken) -> None:
        self._seconds = self._left = seconds
        self._cancel = cancel

    def run(self, work: Callable[[], Value]) -> Value:
        """Run `work` in a thread, since a socket's timeout bounds neither a DNS look-up nor a very slow server."""
        outcome, deadline = in_background(work), time.monotonic() + self._left
        while not wait([outcome], POLL_SECONDS).done:
            self._cancel.check()
            if time.monotonic() > deadline:
                raise ToolError(f"The page took over {self._seconds:g} s, and was given up. Try another address.")
        self._left = deadline - time.monotonic()
        return outcome.result()


def parsed(url: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        address = base.join(url) if base else httpx.URL(url.strip())
        has_host = HOST.fullmatch(address.raw_host) and (address.port or 0) < 2**16
        is_usable = address.scheme in ("http", "https") and bool(has_host)
    except (httpx.InvalidURL, ValueError):
        is_usable = False
    if not is_usable:
        source = "The page redirects to" if base else "`url` is"
        raise ToolError(f"{source} {one_line(url, 200)!a}. Only a whole http:// or https:// address can be fetched.")
    if address.userinfo:
        raise ToolError("An address with a user name or a password is not fetched.")
    return address.copy_with(fragment=None)


def get(url: httpx.URL, limit: TimeLimit) -> Response:
    proxy = proxy_for(url)
    try:
        transport = httpx2.HTTPTransport(proxy=proxy and address_of(proxy))
    except (ValueError, httpx2.InvalidURL):
        raise ToolError("The proxy in the environment is not an http, https or socks5 address.") from None
    except OSError as error:
        raise ToolError(f"The certificates can't be loaded: {error}. Check SSL_CERT_FILE.") from error
    try:
        # Closing it hangs up on a request that was given up.
        with transport:
            return limit.run(lambda: _receive(transport, str(url)))
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = one_line(str(error), 300).rstrip(".") or type(error).__name__
        raise ToolError(f"{url.netloc.decode()} can't be fetched: {cause}.") from error


def _receive(transport: httpx2.HTTPTransport, url: str) -> Response:
    response = transport.handle_request(httpx2.Request("GET", url, headers=HEADERS))
    body = bytearray()
    try:
        location = response.headers["Location"] if response.has_redirect_location else None
        for piece in response.iter_bytes() if location is None else ():
            body += piece
            if len(body) > MOST_BYTES:
                break
    finally:
        response.close()
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    is_cut = len(body) > MOST_BYTES
    return Response(
        response.status_code, location, media_type, response.charset_encoding, bytes(body[:MOST_BYTES]), is_cut
    )
