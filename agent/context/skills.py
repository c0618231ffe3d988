"""Skills in the open SKILL.md format: a name and a description in front matter, then instructions."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent.context.front_matter import read_body, read_text, real, split
from memory.errors import InputError
from memory.text.shorten import one_line
from memory.types import Warn

FOLDERS = (".agents/skills", ".claude/skills")
FILE_NAMES = ("SKILL.md", "skill.md")
LONGEST_DESCRIPTION = 1_024
"""The format's own limit."""
SHORTEST_DESCRIPTION = 80
LISTED_CHARACTERS = 8_000
"""Descriptions share this much of every request."""
NAME = re.compile(r"\w[\w.:-]{0,63}")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: Path
    """Of its SKILL.md. Absolute, with no symlink in it."""
    is_offered: bool = True
    """False if only the user may call it."""

    def text(self) -> str:
        """Its instructions as they are now, to be set beside the user's message."""
        body = read_body(self.path, "skill")
        return f"# The skill {self.name}\nThe paths in it are relative to {self.path.parent}.\n\n{body}"


def discover(root: Path, home: Path, warn: Warn) -> list[Skill]:
    """By name. `home` is the user's home folder, whose skills give way to the repository's of the same name."""
    root = real(root)
    found: dict[str, Skill] = {}
    seen: set[Path] = set()
    for base in (root, real(home)):
        for path in _files(base, warn):
            target = real(path)
            if base == root != real(home) and not target.is_relative_to(root):
                warn(f"Skipped the skill {path}: it is a link out of the repository.")
            elif target.name not in FILE_NAMES and not target.is_relative_to(root):
                # The model may read all that is beside a skill's file, so that must be a skill's own folder.
                warn(f"Skipped the skill {path}: it is a link to a file that is not named SKILL.md.")
            elif target not in seen:
                seen.add(target)
                try:
                    skill = _skill_of(target, path.parent.name)
                except InputError as error:
                    warn(f"Skipped the skill {path}: {error}.")
                else:
                    found.setdefault(skill.name, skill)
    return [found[name] for name in sorted(found)]


def listing(skills: Sequence[Skill]) -> str:
    """The part of the system message that names the skills on offer."""
    skills = [skill for skill in skills if skill.is_offered]
    if not skills:
        return ""
    share = max(LISTED_CHARACTERS // len(skills), SHORTEST_DESCRIPTION)
    lines = (f"- {skill.name} ({skill.path}): {one_line(skill.description, share)}" for skill in skills)
    heading = "# Skills\nWhen a task matches one, first read its file with read_file, then follow it."
    return "\n".join([heading, *lines])


def _files(base: Path, warn: Warn) -> Iterator[Path]:
    for folder in (base / name for name in FOLDERS):
        try:
            children = sorted(folder.iterdir())
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            warn(f"Skipped the skills in {folder}: {error.strerror}.")
            continue
        for child in children:
            yield from [child / name for name in FILE_NAMES if os.path.lexists(child / name)][:1]


def _skill_of(path: Path, folder_name: str) -> Skill:
    fields, body = split(read_text(path))
    name, description = fields.get("name") or folder_name, fields.get("description") or _first_paragraph(body)
    if not isinstance(description, str) or not description.strip():
        raise InputError("its front matter needs a `description`, as text")
    # A title such as "PDF tools" can't be typed after a slash, but its folder's name can.
    usable = [text for text in (name, folder_name) if isinstance(text, str) and NAME.fullmatch(text)]
    if not usable:
        raise InputError("its front matter needs a `name` of up to 64 letters, digits and hyphens")
    is_offered = str(fields.get("disable-model-invocation")).lower() not in ("true", "yes", "on", "1")
    return Skill(usable[0], one_line(description, LONGEST_DESCRIPTION), path, is_offered)


def _first_paragraph(body: str) -> str:
    """With the title above it, which alone seldom says when to use the skill."""
    paragraphs = re.split(r"\n\s*\n", body, maxsplit=2)
    is_title = paragraphs[0].startswith("#") and "\n" not in paragraphs[0]
    return ": ".join(paragraph.lstrip("# ") for paragraph in paragraphs[: 2 if is_title else 1])
