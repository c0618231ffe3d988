"""Reading, writing and editing one file."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from agent import LARGEST_FILE
from agent.events import Effect
from agent.formats import images, notebooks, syntax
from agent.formats.notebooks import Notebook
from agent.tool import Output, ToolError, tool
from agent.tools import pages
from agent.tools.edits import Edit
from agent.workspace import diffs, folders, uncovered
from agent.workspace.git import Git
from agent.workspace.paths import Location, Workspace
from agent.workspace.textfile import TextFile
from memory.system.disk import write_atomically
from memory.system.filestate import FOLDER, Change, FileState, fingerprint
from memory.text.encoding import storable

NOTEBOOK_NOTE = (
    "[A notebook, shown as cells. edit_file works within one cell's source. In `new`, a line `# %% [code]` or "
    "`# %% [markdown]` starts a new cell, and a cell left empty is removed.]\n"
)


@tool(Effect.READ, "path")
def read_file(workspace: Workspace, path: str, offset: int = 1, limit: int | None = None, column: int = 1) -> Output:
    """Read a text file, notebook or image. Lines come as `12→text`, and the prefix is not in the file. `offset` is
    the first line, `limit` the most lines. A long file comes in pages."""
    if offset < 0 or column < 0 or (limit is not None and limit < 1):
        raise ToolError("`offset`, `limit` and `column` count from 1.")
    place = workspace.locate_to_read(path)
    state = _existing(place)
    if images.is_image(state.data):
        output = _read_image(place, state.data)
    else:
        file = _as_text(place, state)
        notebook = Notebook.parse(place.name, file.text)
        note = NOTEBOOK_NOTE if notebook else _encoding_note(file, state)
        room = max(workspace.page_limit, workspace.result_limit) - len(note)
        page = pages.page((notebook or file).text, max(offset, 1), limit, max(column, 1), room)
        output = replace(page, text=note + page.text, lines=None if notebook else page.lines)
    workspace.undo_log.note_read(place.name, state.data)
    return replace(output, read=(str(place),) if place.inside else ())


@tool(Effect.EDIT, "path", asks_with_diff=True)
def write_file(workspace: Workspace, path: str, content: str) -> Output:
    """Create a file, or replace all of one that you have read. To change part of a file, use edit_file."""
    place = workspace.locate(path)
    if path.endswith("/"):
        raise ToolError(f"{path} names a folder. Give a file's path; its folders are made as needed.")
    if notebooks.is_notebook(place.name) and not Notebook.parse(place.name, content):
        raise ToolError(f"{place} is a notebook, so `content` must be its JSON. To change its cells, use edit_file.")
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
    edit, notebook = Edit(old, new, all), Notebook.parse(place.name, file.text)
    if notebook and not _is_about_json(edit, notebook):
        text, note = edit.in_cells(str(place), notebook)
        return _save(workspace, place, state, file.rewritten(text), note)
    edit = edit.fitted(file.text)
    edit.check(str(place), file.text)
    return _save(workspace, place, state, file.replacing(edit.old, edit.new), edit.note)


def _read_image(place: Location, data: bytes) -> Output:
    try:
        prepared = images.prepare(data)
    except images.ImageError as error:
        raise ToolError(f"{place} can't be shown: {error}.") from error
    return Output(f"{place}: {prepared.description}", prepared.description, images=(prepared.image,))


def _is_about_json(edit: Edit, notebook: Notebook) -> bool:
    """A notebook's metadata is in no cell, and is edited like any JSON."""
    return edit.old in notebook.saved and edit.old not in notebook.text


def _check_new_text(place: Location, text: str) -> None:
    if storable(text) != text:
        raise ToolError(f"The text for {place} has a NUL or half a surrogate pair. Write it as an escape sequence.")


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
        raise ToolError(f"{place} is a binary file ({len(state.data):,} bytes). File tools can't work on it.")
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


def _save(workspace: Workspace, place: Location, before: FileState | None, file: TextFile, note: str = "") -> Output:
    data = _encoded(place, file)
    if before and before.data == data:
        return Output(f"{place} already holds this text, line endings aside.", "no change")
    old = _as_text(place, before) if before else None
    if old:
        _check_new_characters(place, old, file)
    diff = diffs.unified(str(place), old.text if old else None, file.text)
    title = f"{'Edit' if before else 'Create'} {place}{_location_note(place)}"
    workspace.permissions.require_edit(title, diff, ordinary=workspace.is_ordinary(place))
    undoable = _is_undoable(workspace, place)
    if os.path.realpath(place.path) != str(place.path) or _load(place) != before:
        raise ToolError(f"{place} changed while this edit was waiting, and was left alone. Read it again first.")

    is_linked = before and place.path.stat().st_nlink > 1
    with _recorded(workspace, place, before, undoable):
        place.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(place.path, data)
    # An edit of a file that was never read must not pass for having read it.
    if not before or not before.data or workspace.undo_log.has_read(place.name):
        workspace.undo_log.note_read(place.name, data)

    note += " Its other hard links keep the earlier text." if is_linked else ""
    output = _report(place, old, file, diff, note)
    return output if undoable else replace(output, summary=f"{output.summary}, no undo")


def _report(place: Location, old: TextFile | None, new: TextFile, diff: str, note: str) -> Output:
    error = syntax.new_error(place.name, old.text if old else "", new.text)
    # The model has just written all of a new file, and gains nothing from reading it back.
    changes = pages.changed_lines(*(notebooks.readable(place.name, file.text) for file in (old, new))) if old else ""
    heading = f"{'Edited' if old else 'Created'} {place} ({diffs.tally(diff)}).{note}"
    text = "\n".join(filter(None, [heading, error, changes]))
    summary = diffs.tally(diff) + (", syntax error" if error else "")
    return Output(text, summary, diff, changed=(str(place),) if place.inside else ())


def _is_undoable(workspace: Workspace, place: Location) -> bool:
    if not place.inside or place.in_git:
        return False
    return place.name in workspace.undo_log.paths() or not Git(workspace.root).ignores(place.name)


def _location_note(place: Location) -> str:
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
