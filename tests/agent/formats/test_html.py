from contextlib import suppress

import pytest

from agent.formats.html import as_markdown
from memory import MemError

URL = "https://example.com/"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>if a <![ b", "if a <![ b"),
        ("<p>a<![foo]>b", "a<![foo]>b"),
        ("<p><!--[if IE]>old<![endif]-->a", "a"),
        ('<ol start="²"><li>one', "one"),
        ('<table><tr><td colspan="²">one', "one"),
        ("<html><head><title>x</title><p>hello", "hello"),
        ("<html><head><title>x</title><meta name=a content=b></head><p>hello", "hello"),
    ],
)
def test_a_malformed_page_keeps_its_text(html, text):
    assert as_markdown(html, URL) == text


@pytest.mark.parametrize("html", ["<p>&#{};", "<h{}>a", '<ol start="{}"><li>a'])
def test_an_endless_number_is_at_worst_an_error_that_the_model_is_told(html):
    with suppress(MemError):
        as_markdown(html.format("9" * 5000), URL)
