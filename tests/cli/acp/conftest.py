from contextlib import closing

import pytest

from tests.cli.acp.editors import Editor


@pytest.fixture
def editor(mem, monkeypatch):
    mem.set(MEM_EMBEDDER="none")
    monkeypatch.chdir(mem.folder)
    with closing(Editor(mem.repo, mem.endpoint)) as editor:
        yield editor
