import re
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links_in(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in inline)
    return [target for target in targets if target and "://" not in target]


def anchors_in(page):
    """As GitHub makes them from the headings."""
    tokens = tokens_of(page)
    headings = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = (page.parent / path).resolve() if path else page
    return target.exists() and (not anchor or anchor in anchors_in(target))


def test_every_relative_link_leads_to_a_file_and_a_heading():
    assert [f"{page.name}: {link}" for page in PAGES for link in links_in(page) if not resolves(page, link)] == []


def test_the_readme_links_to_every_page():
    assert {ROOT / link.partition("#")[0] for link in links_in(PAGES[0])} >= set(PAGES[1:])
