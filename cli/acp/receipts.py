"""The receipt of a forget, as Markdown for an editor."""

from cli.acp import markdown
from cli.actions.forget import OUT_OF_REACH, Forgotten, Section, sections


def described(forgotten: Forgotten) -> str:
    receipt = sections(forgotten, f"this editor's copy of the conversation, {OUT_OF_REACH}")
    return "\n\n".join((*map(_paragraph, receipt), *map(markdown.escaped, forgotten.sync_warnings)))


def _paragraph(section: Section) -> str:
    title = f"**{section.title}**: " if section.title else ""
    return f"{title}{markdown.escaped(section.text)}\n\n{markdown.listed(section.paths)}".rstrip()
