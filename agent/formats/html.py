"""A web page as Markdown, without what only a browser needs."""

import re
import warnings
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

NOT_CONTENT = ("head", "script", "style", "noscript", "template", "svg", "iframe", "nav")


def as_markdown(html: str, url: str) -> str:
    """Its links are made absolute, so that they can be fetched in turn."""
    with warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup(html, "html.parser")
    # A page need not close its head, and this parser then takes the body for a part of that.
    content = mains[0] if len(mains := page.find_all("main")) == 1 else page.body or page
    for tag in content.find_all(NOT_CONTENT):
        tag.extract()
    for tag in content.find_all(("a", "img")):
        _resolve(tag, "href" if tag.name == "a" else "src", url)
    converter = MarkdownConverter(heading_style=ATX, escape_underscores=False, escape_asterisks=False, bullets="-")
    try:
        text = converter.convert_soup(content)
    except RecursionError:
        text = content.get_text("\n")
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _resolve(tag: Tag, attribute: str, url: str) -> None:
    """A link to a place in the page, to a script or to inline data is of no use, and the last can be very long."""
    target = str(tag.attrs.pop(attribute, ""))
    with suppress(ValueError):
        if target and not target.startswith("#") and (whole := urljoin(url, target)).startswith(("http:", "https:")):
            tag[attribute] = whole
