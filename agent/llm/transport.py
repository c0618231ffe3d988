"""How a request travels: directly or through a proxy, and how long it may take. Every provider's goes this way."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

import httpx

CONNECT_SECONDS = 5
# A model on a laptop can take minutes to read a prompt, and a hosted one to think.
SILENCE_SECONDS = 600
FINISH_REASON = re.compile(rb'"finish_reason":\s*"[^"]')
# With no error object beside it, litellm passes such an ending off as "stop".
FAILED = re.compile(rb'"finish_reason":\s*"(error|network_error|insufficient_system_resource)"')
DONE = re.compile(rb"data:\s*\[DONE\]\s*")
STOP = {"id": "", "created": 0, "model": "", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}


class Transport(httpx.BaseTransport):
    """httpx's own choice of proxy sends loopback there too, and fails on any variable that it can't read."""

    def __init__(self, connect: Callable[[str | None], httpx.BaseTransport]) -> None:
        """`connect` makes a transport that goes through the given proxy, or through none."""
        self._through = cache(connect)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        # For most providers litellm drops the limit on connecting, and would wait minutes for a host that is down.
        request.extensions["timeout"] = httpx.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS).as_dict()
        is_chat = request.url.path.endswith("/chat/completions")
        if is_chat:
            request.headers["Accept-Encoding"] = "identity"
        response = self._send(request)
        if is_chat and response.is_success and "Content-Encoding" not in response.headers:
            assert isinstance(response.stream, httpx.SyncByteStream)
            response.stream = _FinishedStream(response.stream)
        return response

    def _send(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(request.url)
        if proxy is None:
            return self._through(None).handle_request(request)
        try:
            transport = self._through(address_of(proxy))
        except (ValueError, httpx.InvalidURL):
            # The library's own message would quote the value, with any password in it.
            raise httpx.ProxyError(f"{_source_of(proxy)} is not an http, https or socks5 address") from None
        try:
            return transport.handle_request(request)
        except httpx.ReadTimeout:
            raise
        except Exception as error:  # The SOCKS library's errors come through as they are.
            raise httpx.ProxyError(f"{_source_of(proxy)} failed: {str(error) or 'timed out'}") from error


def proxy_for(url: httpx.URL) -> str | None:
    proxies = getproxies()
    if _is_local(url.host) or _is_in_a_range(url.host, proxies.get("no", "")) or proxy_bypass(url.netloc.decode()):
        return None
    return proxies.get(url.scheme) or proxies.get("all")


def address_of(proxy: str) -> str:
    """Desktops write `socks://`. The proxy resolves names, since behind one this machine often can't."""
    return re.sub(r"^socks5?://", "socks5h://", proxy if "://" in proxy else f"http://{proxy}")


def _is_local(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _is_in_a_range(host: str, exemptions: str) -> bool:
    for exemption in exemptions.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(exemption.strip(), strict=False):
                return True
    return False


def _source_of(proxy: str) -> str:
    names = [name for name, value in os.environ.items() if name.lower().endswith("_proxy") and value == proxy]
    return f"the proxy in {' and '.join(names) or 'the system settings'}"


class _FinishedStream(httpx.SyncByteStream):
    """Makes a stream's ending plain. Some servers end a whole reply with `[DONE]` alone, which litellm calls cut."""

    def __init__(self, stream: httpx.SyncByteStream) -> None:
        self._stream = stream

    def __iter__(self) -> Iterator[bytes]:
        has_finished = False
        for line in self._lines():
            if FAILED.search(line) and not re.search(rb'"error":\s*[{"]', line):
                raise httpx.RemoteProtocolError("The server gave up on the reply.")
            has_finished = has_finished or FINISH_REASON.search(line) is not None
            if not has_finished and DONE.fullmatch(line):
                yield f"\ndata: {json.dumps(STOP)}\n\n".encode()
            yield line

    def close(self) -> None:
        self._stream.close()

    def _lines(self) -> Iterator[bytes]:
        rest = b""
        for data in self._stream:
            *lines, rest = (rest + data).split(b"\n")
            yield from (line + b"\n" for line in lines)
        if rest:
            yield rest
