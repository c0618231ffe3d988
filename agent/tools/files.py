"""Reading, writing and editing one file."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from agent.events import Effect
from agent.tool import Output, ToolError, tool
from agent.workspace import diffs, folders, uncovered
from agent.workspace.git import Git
from agent.workspace.paths import Location, Workspace
from agent.workspace.textfile import TextFile
from memory.system.disk import write_atomically
from memory.system.filestate import FOLDER, Change, FileState, fingerprint
from memory.text.encoding import storable
from memory.text.shorten import head_and_tail

LARGEST_FILE = 50_000_000
FOOTER_ROOM = 120
NEAREST_LIMIT = 3000


@tool(Effect.READ, "path")
def read_file(workspace: Workspace, path: str, offset: int = 1, limit: int | None = None, column: int = 1) -> Output:
    """Read a text file. `offset` is the first line (from 1), `limit` the most lines. A long file comes in pages,
    each of which says how to go on."""
    if offset < 0 or column < 0 or (limit is not None and limit < 1):
        raise ToolError("`offset`, `limit` and `column` count from 1.")
    place = workspace.locate_to_read(path)
    state = _existing(place)
    file = _as_text(place, state)
    note = _encoding_note(file, state)
    room = workspace.result_limit - len(note)
    text, summary = _page(diffs.lines_of(file.text), max(offset, 1), limit, max(column, 1), room)
    workspace.undo_log.note_read(place.name, state.data)
    return Output(note + text, summary, read=(str(place),) if place.inside else ())


@tool(Effect.EDIT, "path", asks_with_diff=True)
def write_file(workspace: Workspace, path: str, content: str) -> Output:
    """Create a file, or replace all of one that you have read. To change part of a file, use edit_file."""
    place = workspace.locate(path)
    if path.endswith("/"):
        raise ToolError(f"{path} names a folder. Give a file's path; its folders are made as needed.")
    state = _load(place)
    if state is None:
        _check_new_text(place, content)
        return _save(workspace, place, None, TextFile(content))
    file = _as_text(place, state)
    if state.data and not workspace.undo_log.has_read(place.name):
        raise ToolError(f"{place} exists, and you have not read it. Read it first.")
    _check_editable(workspace, place, state, file)
    _check_new_text(place, content)
    text = content.replace("\r\n", "\n") if state.data else content
    return _save(workspace, place, state, file.rewritten(text))


@tool(Effect.EDIT, "path", asks_with_diff=True)
def edit_file(workspace: Workspace, path: str, old: str, new: str, all: bool = False) -> Output:
    """Replace `old` with `new` in a file. `old` must match exactly, indentation included, and occur once unless
    `all` is set. Line endings and encoding are kept for you."""
    place = workspace.locate(path)
    if not place.inside and not workspace.undo_log.has_read(place.name):
        # Even a miss shows some of the file.
        workspace.permissions.require_outside_read(str(place))
    state = _existing(place)
    file = _as_text(place, state)
    _check_editable(workspace, place, state, file)
    _check_new_text(place, new)
    if old not in file.text:
        old = old.replace("\r\n", "\n")
    new = new.replace("\r\n", "\n")
    _check_match(place, file.text, old, all)
    if old == new:
        raise ToolError("`old` and `new` are the same, line endings aside, so nothing would change.")
    return _save(workspace, place, state, file.replacing(old, new))


def _check_new_text(place: Location, text: str) -> None:
    if storable(text) != text:
        raise ToolError(f"The text for {place} has a NUL or half a surrogate pair. Write it as an escape sequence.")


def _check_match(place: Location, text: str, old: str, every: bool) -> None:
    if not old:
        raise ToolError("`old` is empty. Quote the text to replace, or use write_file for a whole file.")
    first = text.find(old)
    if first < 0:
        if near := diffs.nearest(text, old):
            passage = head_and_tail(near[1], NEAREST_LIMIT)
            raise ToolError(f"`old` is not in {place}. The nearest match, at line {near[0]}, is:\n{passage}")
        raise ToolError(f"`old` is not in {place}, nor anything like it. Read the file again.")
    if not every and (second := text.find(old, first + 1)) >= 0:
        one, other = (text.count("\n", 0, position) + 1 for position in (first, second))
        raise ToolError(
            f"`old` occurs {max(text.count(old), 2)} times in {place}, first at lines {one} and {other}. "
            "Include more of the lines around it, or set `all`."
        )


def _check_editable(workspace: Workspace, place: Location, state: FileState, file: TextFile) -> None:
    if workspace.undo_log.is_outdated(place.name, state.data):
        raise ToolError(f"{place} has changed since you read it. Read it again first.")
    # Replacing a file needs only its folder to be writable, so nothing else would notice.
    if not state.mode & 0o222 or not os.access(place.path, os.W_OK):
        raise ToolError(f"{place} is read-only. Ask the user whether it should be changed.")
    if not file.round_trips(state.data):
        raise ToolError(
            f"{place} was left alone: it reads best as {file.encoding}, but saving it in that encoding would change "
            "bytes outside the edit. Ask the user which encoding it has, and whether to convert it with iconv."
        )


def _load(place: Location) -> FileState | None:
    try:
        status = place.path.stat()
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        raise ToolError(f"{place} is a folder. Use glob to list its files.")
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{place} is a pipe, socket or device, not a regular file.")
    if status.st_size > LARGEST_FILE:
        raise ToolError(f"{place} is too large ({status.st_size:,} bytes). Use the shell to work on part of it.")
    return FileState.of(place.path)


def _existing(place: Location) -> FileState:
    state = _load(place)
    if state is None:
        raise ToolError(f"{place} does not exist. Paths are relative to the repository's root; glob finds files.")
    return state


def _as_text(place: Location, state: FileState) -> TextFile:
    file = TextFile.parse(state.data)
    if file is None:
        raise ToolError(f"{place} is a binary file ({len(state.data):,} bytes). File tools work on text only.")
    return file


def _encoding_note(file: TextFile, state: FileState) -> str:
    if not file.round_trips(state.data):
        return f"[Not valid UTF-8. Read as {file.encoding}, which does not fit every byte, so it can't be edited.]\n"
    if not file.is_certain:
        return f"[Not UTF-8. Its encoding may be {file.encoding}, a weak guess, so only ASCII is sure to be right.]\n"
    if file.encoding != "utf-8":
        return f"[Not UTF-8. Its encoding seems to be {file.encoding}, which edit_file and write_file keep.]\n"
    return ""


def _encoded(place: Location, file: TextFile) -> bytes:
    try:
        return file.data
    except UnicodeEncodeError as error:
        raise ToolError(
            f"{place} seems to be saved as {file.encoding}, which can't hold {error.object[error.start]!r}. "
            "Use an escape sequence or another character."
        ) from error


def _check_new_characters(place: Location, old: TextFile, new: TextFile) -> None:
    """A character that the file has already is saved as the same bytes, whatever the encoding really is."""
    if not old.is_certain and (added := [char for char in set(new.saved) - set(old.saved) if not char.isascii()]):
        raise ToolError(
            f"{place} was left alone: its encoding is only a weak guess ({old.encoding}), so {min(added)!r} might be "
            "saved as another character. Write ASCII or an escape sequence, or ask the user which encoding it has, "
            "and whether to convert it to UTF-8 with iconv."
        )


def _page(lines: list[str], offset: int, limit: int | None, column: int, result_limit: int) -> tuple[str, str]:
    """The text of one page, and its summary."""
    if offset > max(len(lines), 1):
        raise ToolError(f"`offset` is past the end: the file has {_count(len(lines))}.")
    if not lines:
        return "[The file is empty.]", "empty"
    room = max(result_limit - FOOTER_ROOM, FOOTER_ROOM)
    first, *rest = lines[offset - 1 :][:limit]
    page = [first[column - 1 :]]
    if len(page[0]) > room:
        footer = f"[Line {offset} goes on. Continue with offset={offset}, column={column + room}.]"
        return f"{page[0][:room]}\n{footer}", f"part of line {offset}"
    room -= len(page[0])
    for line in rest:
        room -= len(line)
        if room < 0:
            break
        page.append(line)
    last = offset + len(page) - 1
    span = f"{offset}-{last} of {len(lines)}"
    footer = f"[Lines {span}. Continue with offset={last + 1}.]" if last < len(lines) else ""
    return "".join(page) + footer, _count(last) if len(page) == len(lines) else f"lines {span}"


def _count(lines: int) -> str:
    return "1 line" if lines == 1 else f"{lines} lines"


def _save(workspace: Workspace, place: Location, before: FileState | None, file: TextFile) -> Output:
    data = _encoded(place, file)
    if before and before.data == data:
        return Output(f"{place} already holds this text, line endings aside.", "no change")
    old = _as_text(place, before) if before else None
    if old:
        _check_new_characters(place, old, file)
    diff = diffs.unified(str(place), old.text if old else None, file.text)
    where = _where(place)
    title = f"{'Edit' if before else 'Create'} {place}{where}"
    workspace.permissions.require_edit(title, diff, ordinary=workspace.is_ordinary(place))
    undoable = not where and (place.name in workspace.undo_log.paths() or not Git(workspace.root).ignores(place.name))
    if os.path.realpath(place.path) != str(place.path) or _load(place) != before:
        raise ToolError(f"{place} changed while this edit was waiting, and was left alone. Read it again first.")

    is_linked = before and place.path.stat().st_nlink > 1
    with _recorded(workspace, place, before, undoable):
        place.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(place.path, data)
    # An edit of a file that was never read must not pass for having read it.
    if not before or not before.data or workspace.undo_log.has_read(place.name):
        workspace.undo_log.note_read(place.name, data)

    text = f"{'Edited' if before else 'Created'} {place} ({diffs.tally(diff)})."
    text += " Its other hard links keep the earlier text." if is_linked else ""
    summary = diffs.tally(diff) + ("" if undoable else ", no undo")
    return Output(text, summary, diff, changed=(str(place),) if place.inside else ())


def _where(place: Location) -> str:
    """Empty for a file whose edit is an ordinary one."""
    if not place.inside:
        return " (outside the repository)"
    return " (inside .git)" if place.in_git else ""


@contextmanager
def _recorded(workspace: Workspace, place: Location, before: FileState | None, undoable: bool) -> Iterator[None]:
    """Record whatever became of the file, even if Ctrl-C comes just after it was replaced."""
    missing = [name for name in folders.above([place.name]) if not (workspace.root / name).exists()]
    try:
        yield
    finally:
        after = FileState.of(place.path)
        if undoable:
            made = [Change(name, None, FOLDER) for name in folders.states(workspace.root, missing)]
            change = Change(place.name, before, fingerprint(after))
            uncovered.record(workspace.undo_log, [*made, change], uncovered.Loss())
        else:
            uncovered.record(workspace.undo_log, [], uncovered.loss_by_edit(place.name, before, after))
