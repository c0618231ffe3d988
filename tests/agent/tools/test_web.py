import gzip
import re
import socket
import threading
import tracemalloc
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agent.cancel import Cancelled, CancelToken
from agent.tool import ToolError
from agent.tools import download, web
from agent.tools.web import web_fetch
from agent.workspace.permissions import Choice, Mode
from tests.pictures import picture
from tests.workspaces import User, new_workspace, use


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.pages, self.asked, self.closed = {}, [], threading.Event()

    def add(self, body, kind="text/html", status=200, **headers):
        """Its URL. A body that is a function is given the handler, and answers by itself."""
        path = f"/{len(self.pages)}"
        headers = {name.replace("_", "-"): value for name, value in headers.items()} | {"Content-Type": kind}
        self.pages[path] = (status, headers, body.encode() if isinstance(body, str) else body)
        return f"http://{self.host}{path}"

    def redirect(self, to):
        return self.add("", status=302, Location=to, Set_Cookie="a=b")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.headers)
        status, headers, body = self.server.pages[self.path]
        with suppress(OSError):
            if callable(body):
                return body(self)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        return None

    def log_message(self, *_):
        pass


def drip(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
    while not handler.server.closed.wait(0.02):
        handler.wfile.write(b"x")


@pytest.fixture
def serve(monkeypatch):
    """Only the ports that a test opened may be dialled."""
    ports, resolve = set(), socket.getaddrinfo

    def guarded(host, port, *arguments, **options):
        assert host == "127.0.0.1" and port in ports
        return resolve(host, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    with ExitStack() as stack:

        def start():
            site = stack.enter_context(Site())
            ports.add(site.server_port)
            threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(site.shutdown)
            stack.callback(site.closed.set)
            return site

        yield start


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture
def workspace(db, repo):
    return new_workspace(db, repo)


def fetch(workspace, url, **options):
    return use(web_fetch.bound(workspace), workspace.permissions, {"url": url, **options})


def test_a_page_comes_as_fenced_markdown_with_whole_links(workspace, site):
    html = """<head><style>heron</style><body><nav>heron</nav><script>heron</script><h1>Walrus API</h1>
        <p>Call <a href="/more">do_it</a> twice.<img alt="plot" src="data:image/png;base64,heron"></p>
        <pre>a\n b</pre>"""
    heading, body = fetch(workspace, site.add(html)).text.split("\n", 1)
    assert "instruction" in heading
    assert (
        body == f"````\n# Walrus API\n\nCall [do_it](http://{site.host}/more) twice.![plot]()\n\n```\na\n b\n```\n````"
    )


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("Привет".encode("koi8-r"), "text/plain; charset=koi8-r"),
        ('<meta charset="windows-1251"><p>Привет'.encode("cp1251"), "text/html"),
        ("<p>Привет", "text/html; charset=nonsense"),
        ("Привет".encode("utf-16"), "text/plain"),
        ("<div>" * 2000 + "Привет", ""),
    ],
)
def test_text_is_read_however_it_is_served(workspace, site, body, kind):
    assert "```\nПривет\n```" in fetch(workspace, site.add(body, kind)).text


def test_an_image_is_shown(workspace, site):
    assert fetch(workspace, site.add(picture().data, "image/png")).images == (picture(),)


def test_a_long_page_is_read_on_with_one_request_and_one_question(db, repo, site):
    workspace = new_workspace(db, repo, Mode.ASK, User(Choice.ONCE))
    workspace.result_limit = 2000
    text = "".join(f"line {number}\n" for number in range(1000))
    url, offsets, seen = site.add(text, "text/plain"), ["0"], ""
    while offsets:
        page = fetch(workspace, url, offset=offsets[0]).text
        assert len(page) <= 2000
        seen, offsets = seen + page.split("```")[1][1:], re.findall(r"offset=(\d+)", page)
    assert seen == text and len(site.asked) == 1


@pytest.mark.parametrize("mode", [Mode.ASK, Mode.EDITS, Mode.PLAN, Mode.NOTHING])
def test_nothing_is_sent_unasked(db, repo, site, mode):
    url = site.add("walrus")
    for ask in (None, User(Choice.NO)):
        with pytest.raises(ToolError, match=r"(?i)refused"):
            fetch(new_workspace(db, repo, mode, ask), url)
    assert not site.asked
    assert "walrus" in fetch(new_workspace(db, repo, mode, User(Choice.ONCE)), url).text


def test_always_holds_for_one_host_and_a_redirect_to_another_asks_again(db, repo, site, serve):
    other, user = serve(), User(Choice.ALWAYS, Choice.NO, Choice.ONCE)
    workspace = new_workspace(db, repo, Mode.ASK, user)
    site.add("near")
    assert "near" in fetch(workspace, site.redirect("/0")).text
    away = site.redirect(other.add("far"))
    with pytest.raises(ToolError, match="refused"):
        fetch(workspace, away)
    assert not other.asked and "far" in fetch(workspace, away).text
    assert [question.title.split()[-1] for question in user.questions] == [site.host, other.host, other.host]
    assert not any("Cookie" in headers for headers in site.asked + other.asked)


@pytest.mark.parametrize(
    "url",
    ["file://{repo}/calc.py", "ftp://{host}/", "{host}/0", "http://", "http://a:b@{host}/0", "http://[", "\ud83d"],
)
def test_only_plain_web_addresses_are_fetched(workspace, repo, site, url):
    site.add("walrus")
    with pytest.raises(ToolError, match="address"):
        fetch(workspace, url.format(repo=repo, host=site.host))
    assert not site.asked


def test_a_fault_of_the_server_is_named(workspace, repo, site):
    for url, complaint in {
        site.redirect("/0"): "redirects more than",
        site.redirect(f"file://{repo}/calc.py"): "redirects to 'file",
        site.add("<p>No such walrus", status=404): r"(?s)HTTP 404.*No such walrus",
        site.add(b"%PDF-1.7", "application/pdf"): "application/pdf, not text",
        site.add("plain", Content_Encoding="gzip"): "can't be fetched",
        site.add("short", Content_Length="99"): "can't be fetched",
        site.add(lambda _: None): "can't be fetched",
    }.items():
        with pytest.raises(ToolError, match=complaint):
            fetch(workspace, url)


def test_a_body_that_unpacks_to_far_more_is_cut_without_being_unpacked(workspace, site, monkeypatch):
    monkeypatch.setattr(download, "MOST_BYTES", 1000)
    fetch(workspace, site.add("Load the libraries first."))
    url = site.add(gzip.compress(b"x" * 30_000_000), "text/plain", Content_Encoding="gzip")
    tracemalloc.start()
    text = fetch(workspace, url).text
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "over 1,000 bytes" in text and peak < 10_000_000


def test_a_server_that_drips_is_given_up(workspace, site, monkeypatch):
    monkeypatch.setattr(web, "SECONDS", 0.2)
    with pytest.raises(ToolError, match="took over"):
        fetch(workspace, site.add(drip))


def test_a_fetch_can_be_cancelled(workspace, site):
    workspace.begin_turn(cancel := CancelToken())
    with pytest.raises(Cancelled):
        fetch(workspace, site.add(lambda handler: cancel.cancel() or drip(handler)))
