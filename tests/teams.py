"""A team's real servers on loopback, each behind a proxy that a test can make fail."""

import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import httpx

TOKEN = "open-sesame-4711"
COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def chroma_server(folder):
    """An HTTP client for it."""
    port = str(free_port())
    command = [Path(sys.executable).with_name("chroma"), "run", "--host", "127.0.0.1", "--port", port, "--path", folder]
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        try:
            while not _answers(client):
                assert process.poll() is None
                time.sleep(0.1)
            yield client
        finally:
            process.kill()


def _answers(client):
    try:
        return client.get("/api/v2/heartbeat").is_success
    except httpx.TransportError:
        return False


class _Proxy(ThreadingTCPServer):
    """With `answer` set to a status and a body it gives those, and with "nothing", nothing."""

    daemon_threads = True

    def __init__(self, handler, upstream):
        super().__init__(("127.0.0.1", 0), handler)
        self.upstream, self.port = upstream, self.server_address[1]
        self.answer, self.requests, self.closed = None, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()


class ChromaProxy(_Proxy):
    """Asks for the token. `upstream` is an HTTP client."""

    def __init__(self, upstream):
        super().__init__(_Handler, upstream)
        self.url = self.address = f"http://127.0.0.1:{self.port}"

    def texts(self):
        collections = self.upstream.get(COLLECTIONS).json()
        found = [self.upstream.post(f"{COLLECTIONS}/{one['id']}/get", json={}).json() for one in collections]
        return sorted(text for one in found for text in one["documents"])


class PostgresProxy(_Proxy):
    """`upstream` is a database's URL. With `answer` set to "login only", it goes silent at the first statement."""

    def __init__(self, upstream):
        super().__init__(_Relay, upstream)
        self.url = upstream.replace(f":{urlsplit(upstream).port}/", f":{self.port}/")
        self.address = self.url.replace(f":{urlsplit(upstream).password}@", "@")

    def texts(self):
        from tests.postgres import sql

        return sorted(text for (text,) in sql(self.upstream, "SELECT text FROM mem_facts"))


class _Relay(BaseRequestHandler):
    def handle(self):
        proxy, client = self.server, self.request
        number = len(proxy.requests)
        proxy.requests.append("")
        if proxy.answer == "nothing":
            proxy.closed.wait()
        if proxy.answer not in (None, "login only"):
            return
        with suppress(OSError), socket.create_connection(("127.0.0.1", urlsplit(proxy.upstream).port)) as server:
            while data := (source := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                if source is client and proxy.answer and b"BEGIN" in data:
                    proxy.closed.wait()
                    return
                if source is client and number < len(proxy.requests):
                    proxy.requests[number] += data.decode("latin-1")
                (server if source is client else client).sendall(data)


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        proxy, given = self.server, self.headers["Authorization"]
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        proxy.requests.append(f"{self.command} {self.path} {given} {sent.decode()}")
        if proxy.answer == "nothing":
            proxy.closed.wait()
            return
        if proxy.answer or given != f"Bearer {TOKEN}":
            status, body = proxy.answer or (401, f"{given} is wrong".encode())
        else:
            headers = {"Content-Type": "application/json"}
            response = proxy.upstream.request(self.command, self.path, content=sent, headers=headers)
            status, body = response.status_code, response.content
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = serve

    def log_message(self, *_):
        pass
