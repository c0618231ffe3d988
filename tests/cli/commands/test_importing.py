import json
import os
import subprocess

import pytest

from memory.index.encoder import Encoder
from tests.cli.driver import COMMAND


@pytest.fixture
def parcels(tmp_path):
    texts = ["Our automobile fleet is serviced every spring.", *(f"Parcel {number} left." for number in range(110))]
    path = tmp_path / "parcels.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def test_ctrl_c_loses_nothing_once_keywords_are_ready(mem, parcels, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "embed", interrupt)
        assert "111 new records" in mem("import", parcels, code=130)
    assert "Keyword search is ready" in mem.err and "Ctrl-C" in mem.err
    assert len(mem.recalled("parcel fleet", "--mode", "keyword", "-k", 200)) == 111

    assert mem.json("import", parcels)["imported"] == 0
    assert "automobile" in mem.recalled("when do cars get maintenance?", "--mode", "vector")[0]
    assert mem.err == ""


def test_without_an_embedder_an_import_promises_no_vectors(mem, parcels):
    mem.set(MEM_EMBEDDER="none")
    mem("import", parcels)
    assert mem.err == ""


def test_without_git_importing_commits_says_that_git_is_needed(mem):
    mem.set(MEM_EMBEDDER="none")
    environment = os.environ | {"PATH": str(mem.folder / "home")}
    done = subprocess.run(
        [COMMAND, "import", "--git"], cwd=mem.repo, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1 and "needs git" in done.stderr and "Traceback" not in done.stderr
