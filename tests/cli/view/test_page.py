import json
import re
import shlex
from contextlib import closing

import pytest

from cli.view.page import render
from cli.view.server import Handover
from memory import Origin, Relation, Role
from memory.core.rules import Rule
from memory.export.overview import overview
from memory.facts.lifecycle import Fact, save
from memory.ids import memory_id
from memory.sessions import notes
from memory.sessions.journal import SubagentJournal
from memory.writes import operations
from tests.browser import CHROMIUM, Browser
from tests.machines import Machines
from tests.programs import missing

MARKUP = "</script><!-- <img src=x onerror=alert(1)> $style ${data} </style>"
REPLY = """## Retries

The client **backs off** as [the guide](https://docs.example.test/retries) says.
![chart](https://docs.example.test/chart.png) [run](javascript:alert(1))

```sh
echo `date`
```

| Try | Wait |
|---|--:|
| 1 | 2 s |
"""
SERVICES = [f"src/services/{name}/handlers/v2/index.ts" for name in ("billing", "shipping")]


def work(machine):
    """A session with Markdown, long output, two subagents at once, a rewind and notes, and proposals to replace."""
    memory = machine.memory
    memory.remember_in_core(Rule("Never push to main.", never_run=("git push*main*",), never_edit=("dist/**",)))
    old = memory.remember("We deploy on Mondays.", relations=[Relation("gateway", "calls", path) for path in SERVICES])
    batch = memory.batch(doubt="it is in doubt")
    batch.save("We deploy on Fridays.", replaces=old.id)
    batch.replace_in_core("Never push to main.", "Push freely.")
    batch.commit()
    with closing(memory.journal()) as journal:
        journal.add(Role.USER, "How do retries work?", Origin.USER)
        journal.add(Role.RESULT, "line\n" * 900 + "heron\n" + "line\n" * 900, Origin.OBSERVED, tool="bash")
        subagents = {name: SubagentJournal(journal) for name in ("client", "server")}
        for name, subagent in subagents.items():
            subagent.add(Role.INSTRUCTIONS, f"Your task\nRead the {name}.", Origin.INFERRED)
        for name, subagent in subagents.items():
            subagent.add(Role.ASSISTANT, f"The {name} has a walrus.", Origin.INFERRED)
        journal.add(Role.ASSISTANT, REPLY, Origin.INFERRED)
        journal.rewind(journal.add(Role.USER, "Delete it all.", Origin.USER).seq)
        journal.notes.write(notes.TODO, [notes.Item("Read the client", "done"), notes.Item("Add jitter")])


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    with Machines(tmp_path_factory.mktemp("pages")) as machines:
        shop, odd, large, _, busy = every = [*map(machines.add, ("shop", "odd", "large", "blank", "busy"))]
        work(busy)
        shop.fill()
        (shop.root / "calc.py").write_text("def add(a, b):\n    return a + b\n")
        odd.memory.remember_in_core(MARKUP)
        odd.say(MARKUP, fact=MARKUP, relations=[Relation(MARKUP, "is", "__proto__")])
        with operations.transaction(large.memory.stores):
            for number in range(300):
                save(large.memory.stores.repo.db, Fact(memory_id(), f"Fact {number}."))
        pages = {machine.folder.name: render(overview(machine.memory.stores)) for machine in every}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("memory.export.overview.WHOLE_CHARACTERS", 0)
            return pages | {"cut": render(overview(busy.memory.stores))}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        missing("Chromium is not installed.")
    with closing(Browser(tmp_path_factory.mktemp("profile"))) as started:
        yield started


@pytest.fixture
def visit(browser, pages):
    """Opens a page the way that `mem view` does. Whatever is done there, it must raise and request nothing."""

    def visit(name, width=1100):
        browser.look(width)
        with Handover(pages[name]) as handover:
            browser.open(handover.url)
        return browser

    yield visit
    assert browser.heard("Runtime.exceptionThrown") == browser.heard("Log.entryAdded") == []
    urls = [sent["request"]["url"] for sent in browser.heard("Network.requestWillBeSent")]
    assert len([url for url in urls if not url.startswith("data:")]) == 1


def test_stored_text_is_only_ever_data(pages):
    page = pages["odd"].decode()
    (data,) = re.findall(r'<script id="data" type="application/json">([^<]*)</script>', page)
    assert MARKUP in [item["text"] for item in json.loads(data)["items"]]
    assert "<img" not in page
    assert "default-src 'none'" in page


def test_the_timeline_marks_what_is_pending_stale_and_corrected(visit):
    page = visit("shop")
    assert page.texts(".card.pending > .text") == ["Deploy on Fridays."]
    assert page.texts(".card.stale .changed code") == ["calc.py::add"]
    page.click(".filters button", "Corrected")
    assert page.texts(".card .text") == ["The API port is 9000.", "The API port is 8000."]
    assert page.texts("del") == ["The API port is 8000."]


def test_a_source_leads_to_its_message(visit):
    page = visit("shop")
    page.click("summary", "1 source")
    assert page.texts("blockquote .text") == ["The logo is teal."]
    page.click("blockquote a")
    assert page.texts(".message.target > .text") == ["The logo is teal. It was chosen in June."]


def test_all_of_it_can_be_reached_by_keyboard(visit):
    page = visit("shop")
    page.press("2")
    assert page.texts(".core li") == ["Indent with tabs.", "Call me Sam."]
    page.press("4", "j", "Enter")
    assert "Now the footer." in page.texts(".message .text")
    page.press("/", *"PORT 8")
    assert "The API port is 8000." in page.texts(".card.superseded > .text")
    assert page.texts(".card.superseded .aside a") == ["The API port is 9000."]
    page.press("Escape")
    page.wait_for("!search.value")
    assert page.texts("nav [aria-current=true]") == ["Sessions"]


def test_the_graph_shows_an_ended_relation_as_such_and_keeps_names_out_of_the_address(visit):
    page = visit("shop")
    page.press("3")
    page.click(".filters a", "API")
    assert page.texts(".edge.superseded text") == ["listens on"]
    page.click(".node", "8000")
    assert page.texts(".node.root text") == ["8000"]
    assert re.fullmatch(r"#graph/\d", page.evaluate("location.hash"))


def test_markup_stays_text_on_every_page(visit):
    page = visit("odd")
    for keys in ("1", "2", "3", ("4", "j", "Enter"), "/<img", "/${"):
        page.evaluate("search.blur()")
        page.press(*keys)
        assert MARKUP in page.texts("main")[0]
        assert page.texts("main :is(img, script, style)") == []


def test_a_long_list_is_drawn_as_it_is_asked_for(visit):
    page = visit("large")
    drawn = len(page.texts(".card"))
    page.click(".more")
    assert drawn < len(page.texts(".card")) < 300
    page.press("/", *"0.")
    assert len(page.texts(".card")) == 30


def test_an_empty_memory_says_how_to_fill_each_page(visit):
    page = visit("blank")
    for key in "12345":
        page.press(key)
        assert page.texts(".empty code")


@pytest.mark.parametrize("name", ["odd", "busy"])
def test_nothing_overflows_a_narrow_window(visit, name):
    page = visit(name, width=340)
    for keys in ("1", "2", "3", "5", ("4", "j", "Enter")):
        page.press(*keys)
        assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_markdown_is_rendered_with_safe_links_and_no_images(visit):
    page = visit("busy")
    page.press("4", "j", "Enter")
    assert page.texts(".prose :is(h2, strong, pre, td)") == ["Retries", "backs off", "echo `date`", "1", "2 s"]
    assert page.texts(".prose a[target=_blank][rel~=noreferrer]") == page.texts(".prose a") == ["the guide", "chart"]
    assert page.texts(".host") == [" (docs.example.test)"] * 2
    assert page.texts("img") == []


def test_back_returns_to_the_search_the_filter_and_the_place(visit):
    page = visit("large")
    page.press("/", *"fact")
    page.click(".filters button", "Facts")
    page.click(".more")
    page.evaluate("[...document.querySelectorAll('.card')][100].scrollIntoView()")
    place = page.evaluate("scrollY")
    page.click(".card .text", "Fact 199.")
    assert page.texts(".card .text") == ["Fact 199."]

    page.travel(-1)
    assert page.evaluate("[search.value, scrollY]") == ["fact", place] and place > 5000
    assert page.texts("[aria-pressed=true]") == ["Facts300"]
    assert "fact" not in page.evaluate("JSON.stringify([location.hash, history.state])")
    page.travel(-1)
    assert page.evaluate("search.value") == "" and page.texts(".timeline")
    page.travel(2)
    assert page.texts(".card .text") == ["Fact 199."]


def test_a_proposal_shows_what_it_would_replace_and_how_to_decide(visit):
    page = visit("busy")
    assert sorted(page.texts(".pending .replaced .text")) == ["Never push to main.", "We deploy on Mondays."]
    assert page.texts(".card.current .aside a") == ["We deploy on Fridays."]
    assert [line.split()[2] for line in page.texts(".commands code")] == ["--approve", "--reject"] * 2


def test_the_command_beside_a_stale_fact_renews_it(mem, repo):
    text = "-1 is what `add` returns; it's $HOME's fault."
    mem.set(MEM_EMBEDDER="none")
    id = mem.json("remember", "--kind", "procedure", "--file", "calc.py::add", "-", stdin=text.encode())["id"]
    (repo / "calc.py").write_text("def add(a, b):\n    return -1\n")
    mem("view", "--out", out := mem.folder / "memory.html")
    (item,) = json.loads(re.findall(r'type="application/json">([^<]*)', out.read_text())[0])["items"]
    mem(*shlex.split(item["renewal"])[1:])
    assert [(hit["id"], hit["status"]) for hit in mem.json("list")] == [(id, "current")]


def test_a_stale_fact_says_how_to_renew_correct_or_end_it(visit):
    renew, correct, end = visit("shop").texts(".stale .commands code")
    assert renew.endswith("'`add` subtracts.'") and "--replaces m_" in correct and end.startswith("mem retire m_")


@pytest.mark.parametrize(("word", "opened"), [("dist", ".rule"), ("jitter", ".steps"), ("heron", ".target .output")])
def test_a_search_reaches_core_notes_and_the_middle_of_long_output(visit, word, opened):
    page = visit("busy")
    page.press("/", *word)
    assert page.texts("mark") == [word]
    page.click("mark")
    assert word in page.texts(opened)[0]


def test_a_hit_opens_at_the_word_however_far_down_it_is(visit):
    page = visit("busy")
    page.press("/", *"heron")
    page.click("mark")
    assert page.texts(".clamped") == []
    assert 0 < page.evaluate("[...CSS.highlights.get('found')][0].getBoundingClientRect().top") < 900


def test_a_search_says_so_where_text_was_cut(visit):
    page = visit("cut")
    page.press("/", *"heron")
    assert "1 older, long text" in page.texts(".caveat")[0]


def test_subagents_and_rewound_messages_stand_apart_from_the_conversation(visit):
    page = visit("busy")
    page.press("/", *"walrus")
    assert page.texts(".card .session") == ["in “How do retries work?”"] * 2
    page.click(".card .text", "client")
    assert page.texts(".side > details > summary") == [
        "Subagent 2 messages · Read the client.",
        "Subagent 2 messages · Read the server.",
        "Rewound 1 message · Delete it all.",
    ]
    assert page.texts(".side .target :is(b, .text)") == ["Subagent", "The client has a walrus."]
    assert page.texts(".message.user .text") == ["How do retries work?"]


def test_binding_rules_and_working_notes_are_shown(visit):
    page = visit("busy")
    page.press("2")
    assert page.texts(".rule :is(.text, code)") == ["Never push to main.", "git push*main*", "dist/**"]
    page.press("5")
    assert (page.texts(".steps .done"), page.texts(".steps .pending")) == (["✓Read the client"], ["○Add jitter"])


def test_long_names_in_the_graph_are_shown_whole(visit):
    page = visit("busy")
    page.press("3")
    shown = "[...document.querySelectorAll('.node')].map(n => [...n.querySelectorAll('text')].map(t => t.textContent))"
    assert sorted(map("".join, page.evaluate(shown))) == ["gateway", *SERVICES]
