"""Markdown as a tree that the page builds elements from. No HTML is made, so none that was stored can take effect."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from markdown_it import MarkdownIt
from markdown_it.token import Token

Element: TypeAlias = tuple[str, dict[str, str], list["Element | str"]]
"""A tag, its attributes and its children."""
Node: TypeAlias = Element | str

SIGN_OF_MARKDOWN = re.compile(r"[`*|~]|\]\(|<\w+:|^ *(?:[-+#>_]|\d+[.)])", re.MULTILINE)
SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
OPENING = re.compile(r'[\s("“]')
WORD = re.compile(r"[^\W_]+")
# These would change pasted code and logs, whose backslashes, entities and indentation matter, or would load an image.
LEFT_AS_TEXT = ("escape", "entity", "newline", "lheading", "reference", "image")
DEEPEST = 20
"""The parser does not limit how deeply emphasis nests."""
EMPHASIS = ("em", "strong")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(SAFE_LINK.match(url))

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser("js-default").disable(LEFT_AS_TEXT)


def tree_of(text: str) -> list[Node] | None:
    """None if the text is to be shown as it is: it has no Markdown, or rendering would drop a word of it."""
    if not SIGN_OF_MARKDOWN.search(text):
        return None
    tokens = _PARSER.parse(text)
    if any(child.level > DEEPEST for token in tokens for child in token.children or ()):
        return None
    tree = _nodes(iter(tokens))
    if tree == [("p", {}, [text.strip()])]:
        return None
    # A table drops the cells that it has no column for, and the parser whatever is nested too deeply.
    is_whole = set(WORD.findall(text)) <= set(WORD.findall(" ".join(_strings(tree))))
    return tree if is_whole else None


def _nodes(tokens: Iterator[Token]) -> list[Node]:
    """Up to the token that closes the element."""
    nodes: list[Node] = []
    for token in tokens:
        if token.nesting < 0:
            break
        for node in _container(token, _nodes(tokens), nodes) if token.nesting else _leaf(token):
            if isinstance(node, str) and nodes and isinstance(nodes[-1], str):
                nodes[-1] += node
            elif node:
                nodes.append(node)
    return nodes


def _container(token: Token, children: list[Node], before: Sequence[Node]) -> list[Node]:
    if token.tag in EMPHASIS and not _is_emphasis(token, children, before):
        return [token.markup, *children, token.markup]
    attributes = {name: str(value) for name, value in token.attrs.items() if name in ("href", "title")}
    if token.tag == "li" and token.info:
        attributes["value"] = token.info
    if token.tag == "ul" and token.markup == "+":
        attributes["class"] = "plus"  # In a pasted diff, the sign tells added lines from removed ones.
    if alignment := str(token.attrs.get("style", "")).removeprefix("text-align:"):
        attributes["class"] = alignment
    return [(token.tag, attributes, children)]


def _is_emphasis(token: Token, children: Sequence[Node], before: Sequence[Node]) -> bool:
    """`__init__.py`, `a*b*c` and `src/*/tests/*` are code that was not put in backticks."""
    if "_" in token.markup:
        return False
    if token.tag == "strong":
        return True
    is_in_a_word = bool(before) and isinstance(before[-1], str) and not OPENING.search(before[-1][-1])
    return not (is_in_a_word or next(_strings(children), "").startswith((".", "/")))


def _leaf(token: Token) -> list[Node]:
    match token.type:
        case "inline":
            return _nodes(iter(token.children or ()))
        case "fence" | "code_block":
            language = {"data-language": token.info.strip()} if token.info.strip() else {}
            return [("pre", language, [token.content.removesuffix("\n")])]
        case "code_inline":
            return [("code", {}, [token.content])]
        case "hr":
            return [("hr", {}, [])]
    return [token.content]


def _strings(nodes: Sequence[Node]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, str):
            yield node
        else:
            yield from node[1].values()
            yield from _strings(node[2])
