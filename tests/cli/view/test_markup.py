import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cli.view.markup import tree_of

TAGS = {"p", "a", "em", "strong", "s", "code", "pre", "hr", "ul", "ol", "li", "blockquote"}
TAGS |= {"table", "thead", "tbody", "tr", "th", "td", *(f"h{level}" for level in range(1, 7))}
PIECES = [
    "*",
    "**",
    "`",
    "```",
    "\n",
    " ",
    "- ",
    "1. ",
    "> ",
    "# ",
    "|",
    "|-|\n",
    "[",
    "](",
    ")",
    "!",
    "<",
    ">",
    "word",
]
PIECES += ["<", ">", "word", "https://a.test", "javascript:x", "<b>", '"', "[x](https://a.test)", "<data:x>"]


def elements(nodes):
    for node in nodes or ():
        if not isinstance(node, str):
            yield node
            yield from elements(node[2])


def test_fenced_code_keeps_every_character():
    code = "echo `date` **now** <b>\n  indented \\* &amp;"
    assert tree_of(f"```sh\n{code}\n```") == [("pre", {"data-language": "sh"}, [code])]


def test_a_list_keeps_its_numbers_and_emphasis_is_rendered():
    items = [node for node in elements(tree_of("3. *one*\n7. **two**")) if node[0] != "p"]
    assert [(tag, attributes.get("value")) for tag, attributes, _ in items] == [
        *[("ol", None), ("li", "3"), ("em", None), ("li", "7"), ("strong", None)]
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Edit __init__.py and *.py, not src/*/tests/*.md or a*b*c.",
        "Match *.py/*.md",
        r"Use C:\new\*\_x and &amp; *",
        "Traceback *:\n  File x\n    raise E",
        "<script>alert(1)</script> *",
        "[click](javascript:alert(1)) [file](file:///etc/passwd) [here](#core) <vbscript:x>",
        "[label]: https://a.test *",
        "| a |\n|---|\n| one | dropped |",
        "> " * 200 + "deep",
        "*a " * 2000 + "b" + " a*" * 2000,
    ],
    ids=lambda text: text[:20],
)
def test_what_rendering_would_change_or_lose_is_shown_as_it_is(text):
    assert tree_of(text) is None


def test_an_image_is_only_a_link():
    link = "a", {"href": "https://a.test/x.png"}, ["logo"]
    assert tree_of("![logo](https://a.test/x.png)") == [("p", {}, ["!", link])]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_makes_an_element_that_can_run_or_load_anything(text):
    for tag, attributes, _ in elements(tree_of(text)):
        assert tag in TAGS
        assert set(attributes) <= {"href", "title", "value", "class", "data-language"}
        assert re.match("https?://|mailto:", attributes.get("href", "https://"))
