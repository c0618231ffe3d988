"""A web page as Markdown, without what only a browser needs."""

import re
import warnings
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag
from markdownify import ATX, MarkdownConverter

from memory.errors import MemError

# `head` is not listed, because a page need not close it, and the parser then takes the body for a part of it.
NOT_CONTENT = ("title", "script", "style", "noscript", "template", "svg", "iframe", "nav")
UNKNOWN_SECTION = re.compile(r"<(?=!\[(?!CDATA\[))")
"""Python's parser rejects a whole page for one `<![` that it does not know."""


def as_markdown(html: str, url: str) -> str:
    """Its links are made absolute, so that they can be fetched in turn."""
    try:
        with warnings.catch_warnings(action="ignore"):
            page = BeautifulSoup(UNKNOWN_SECTION.sub("&lt;", html), "html.parser")
    except (ParserRejectedMarkup, ValueError) as error:
        raise MemError("The page's HTML can't be parsed. Try another address.") from error
    content = mains[0] if len(mains := page.find_all("main")) == 1 else page.body or page
    for tag in content.find_all(NOT_CONTENT):
        tag.extract()
    for tag in content.find_all(("a", "img")):
        _resolve(tag, "href" if tag.name == "a" else "src", url)
    converter = MarkdownConverter(heading_style=ATX, escape_underscores=False, escape_asterisks=False, bullets="-")
    try:
        text = converter.convert_soup(content)
    except (RecursionError, ValueError):  # The nesting is too deep, or `start` or `colspan` is no plain number.
        text = content.get_text("\n")
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _resolve(tag: Tag, attribute: str, url: str) -> None:
    """A link to a place in the page, to a script or to inline data is of no use, and the last can be very long."""
    target = str(tag.attrs.pop(attribute, ""))
    with suppress(ValueError):
        if target and not target.startswith("#") and (whole := urljoin(url, target)).startswith(("http:", "https:")):
            tag[attribute] = whole
