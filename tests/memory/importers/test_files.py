import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memory.errors import InputError
from memory.importers.files import formats_in, import_files
from memory.importers.writer import BATCH_RECORDS
from memory.store.database import Database
from memory.types import Imported
from tests.memory.importers.library import SAMPLES, jsonl, write
from tests.repos import commit

MANY = jsonl(*({"session": n // 50, "text": f"Parcel {n % 7}"} for n in range(500)))


@pytest.mark.parametrize(
    "content",
    [b"\x89PNG\r\n\x1a\n\0\0", "", "print('hi')\n", '{"name": "shop"}', "[" * 100_000, b"\x1f\x8bnot gzip"],
    ids=["image", "empty", "code", "other json", "deep", "bad archive"],
)
def test_a_file_that_is_no_history_is_refused_before_anything_is_written(library, content):
    with pytest.raises(InputError, match=r"other\.json"):
        library.load(SAMPLES / "plain.jsonl", write(library.folder / "other.json", content))
    assert library.entries == []


def test_a_missing_file_a_pipe_and_a_folder_with_nothing_are_refused_by_name(library):
    os.mkfifo(library.folder / "pipe")
    for path in (library.folder / "missing", library.folder / "pipe", library.root):
        with pytest.raises(InputError, match=path.name):
            library.load(path)


def test_a_folder_gives_what_is_known_and_its_own(library):
    write(library.root / "docs/a.md", "Ours")
    write(library.root / "node_modules/left-pad/README.md", "Theirs")
    (library.root / "link.md").symlink_to(write(library.folder / "diary.md", "Private"))
    assert library.load(library.root) == Imported(1, 0)
    assert (library.texts, library.warnings) == (["Ours"], [])


@pytest.mark.parametrize("name", ["plain.jsonl", "codex.jsonl", "aider.md"])
def test_what_was_forgotten_stays_forgotten_and_leaves_no_session(library, name):
    library.load(SAMPLES / name)
    library.forget_all()
    assert library.load(SAMPLES / name).imported == 0
    assert library.sessions == []


@pytest.mark.parametrize("way", ["named", "folder", "link"])
def test_a_tracked_history_is_observed_however_it_is_reached(library, way):
    path = write(library.root / "logs/[old].jsonl", jsonl({"text": "Hi"}, {"role": "assistant", "text": "Hello"}))
    commit(library.root, "Add a log")
    (library.folder / "link").symlink_to(path)
    library.load({"named": path, "folder": library.root, "link": library.folder / "link"}[way])
    library.load(write(library.root / "logs/mine.jsonl", jsonl({"text": "Untracked"})))
    assert [entry.origin for entry in library.entries] == ["observed", "observed", "user"]


def test_an_interrupted_import_keeps_its_batches_and_the_next_adds_the_rest(library):
    def interrupt(*_):
        raise KeyboardInterrupt

    path = write(library.folder / "many.jsonl", MANY)
    with pytest.raises(KeyboardInterrupt):
        import_files(library.db, library.root, formats_in([path]), print, interrupt)
    assert library.load(path).imported == 500 - BATCH_RECORDS


def test_two_imports_at_once_add_each_message_once(library):
    def load(_):
        with closing(Database(library.db.folder)) as db:
            return import_files(db, library.root, formats_in([path]), print)

    path = write(library.folder / "many.jsonl", MANY)
    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(load, range(2)), Imported()) == Imported(500, 0)
    assert len(library.entries) == 500
