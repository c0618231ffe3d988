"""Build a recall set from this project's own commit messages, on which nothing was tuned.

    python benchmarks/own_history.py FOLDER

The questions in `own_history.jsonl` are model-written and model-labelled: a model saw the diffs of 60 commits that were
picked at random, but not their messages, and wrote a question for each. Don't tune on them.
"""

import argparse
import json
import shutil
from pathlib import Path

from git import Repo

QUESTIONS = Path(__file__).with_suffix(".jsonl")
LAST_COMMIT = "d0a24aa"
LISTED_FILES = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(QUESTIONS, folder / "questions.jsonl")
    with (folder / "messages.jsonl").open("w", encoding="utf-8") as messages:
        for commit in Repo(QUESTIONS.parents[1]).iter_commits(LAST_COMMIT, reverse=True):
            time, files = commit.authored_datetime, ", ".join(map(str, list(commit.stats.files)[:LISTED_FILES]))
            row = {"session": str(time.date()), "id": commit.hexsha[:7], "time": time.isoformat(), "role": "assistant"}
            print(json.dumps(row | {"text": f"{commit.message!s}Files: {files}"}), file=messages)


if __name__ == "__main__":
    main()
