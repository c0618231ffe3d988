"""Time team recall on Postgres with pgvector, and find the share of the exact top 10 that its index gives.

    python -m benchmarks.team [--sizes 10000 100000] SET...

A set is a folder with `messages.jsonl` and `questions.jsonl`, as for `recall.py`. It starts a server of its own, as the
tests do. The queries are real questions. Embedding a text for every fact would take too long, so only `--texts`
messages are embedded, and each fact's vector is a blend of two of theirs: one whole, and 30 to 100% of another. A tenth
of the facts are also searched as a repository of their own, to show what sharing the index with others costs.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import numpy
from pgvector.psycopg import register_vector

from memory import DEFAULT_EMBEDDER, Memory, Team
from memory.ids import memory_id
from memory.index import Embedder
from memory.index.encoder import Floats, unit
from memory.system.postgres import connect
from memory.team import lookup, postgres_table
from memory.team.postgres import PostgresServer
from tests.postgres import NO_SERVER, programs, running_server

TOP = 10
ASKED = TOP + lookup.SPARE + lookup.FETCHED
LONGEST_TEXT = 200
PATIENCE_SECONDS = 600
COPY = "COPY mem_facts (collection, id, kind, text, author, time, files, embedder, embedding) FROM STDIN"


@dataclass(frozen=True)
class Embedded:
    texts: list[str]
    vectors: Floats


def embedded(sets: Sequence[Path], file: str, field: str, count: int) -> Embedded:
    lines = (line for folder in sets for line in (folder / file).read_bytes().splitlines())
    distinct = sorted({text for line in lines if (text := json.loads(line)[field][:LONGEST_TEXT].strip())})
    texts = [distinct[at] for at in numpy.random.default_rng(0).permutation(len(distinct))[:count]]
    if not (encoder := Embedder(DEFAULT_EMBEDDER, print).load()):
        raise SystemExit("The benchmark needs the embedder.")
    return Embedded(texts, numpy.array([numpy.frombuffer(one.vector, "<f4") for one in encoder.embed(texts)]))


def blended(real: Embedded, count: int) -> Embedded:
    random = numpy.random.default_rng(0)
    first, second = random.integers(len(real.texts), size=(2, count))
    weights = random.uniform(0.3, 1, (count, 1)).astype(numpy.float32)
    texts = [f"{real.texts[a]} {real.texts[b]}" for a, b in zip(first, second, strict=True)]
    return Embedded(texts, unit(real.vectors[first] + weights * real.vectors[second]))


def load(url: str, facts: Embedded) -> list[str]:
    """Store the facts, all in `mem-large`, and return their ids. Building the index afterwards is quicker."""
    ids = [memory_id() for _ in facts.texts]
    with connect(url, PATIENCE_SECONDS) as db:
        db.execute("CREATE EXTENSION vector")
        db.execute(postgres_table.TABLE)
        register_vector(db)
        with db.cursor().copy(COPY) as copy:
            for id, text, vector in zip(ids, facts.texts, facts.vectors, strict=True):
                copy.write_row(("mem-large", id, "fact", text, "Ann", "2025-01-01", "[]", DEFAULT_EMBEDDER, vector))
        postgres_table.prepare(db, facts.vectors[0].tobytes())
        db.execute("VACUUM ANALYZE mem_facts")
    return ids


def split_off(url: str, ids: list[str]) -> None:
    with connect(url, PATIENCE_SECONDS) as db:
        db.execute("UPDATE mem_facts SET collection = 'mem-small' WHERE id = ANY(%s)", [ids])
        db.execute("ANALYZE mem_facts")


def milliseconds(calls: Iterable[Callable[[], object]]) -> float:
    def timed(call: Callable[[], object]) -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return 1000 * median(map(timed, calls))


def measure(url: str, repo: str, ids: list[str], vectors: Floats, questions: Embedded) -> str:
    server = PostgresServer(url, PATIENCE_SECONDS)
    searches = [partial(server.search, f"mem-{repo}", DEFAULT_EMBEDDER, q.tobytes(), ASKED) for q in questions.vectors]
    exact = [{ids[at] for at in numpy.argsort(-vectors @ query)[:TOP]} for query in questions.vectors]
    found = [{id for id, _, _ in search()[1][:TOP]} for search in searches]
    share = mean(len(ours & best) / TOP for ours, best in zip(found, exact, strict=True))
    searched = milliseconds(searches)
    with patch.object(postgres_table, "EXACT_UP_TO", len(ids)):
        scanned = milliseconds(searches[:20])
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory.open(folder, home=Path(folder, "home"), team=Team(url, repo=repo), warn=print) as memory,
    ):
        recalled = milliseconds(partial(memory.recall, question) for question in questions.texts[:20])
    return f"{share:.1%} | {searched:.0f} ms | {scanned:.0f} ms | {searched / scanned:.2f} | {recalled:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+", metavar="SET")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--texts", type=int, default=3000, help="the messages to embed (%(default)s)")
    parser.add_argument("--questions", type=int, default=100)
    arguments = parser.parse_args()
    if not programs():
        parser.error(NO_SERVER)
    real = embedded(arguments.sets, "messages.jsonl", "text", arguments.texts)
    questions = embedded(arguments.sets, "questions.jsonl", "question", arguments.questions)
    print("| Facts | Of them the repository's | Exact top 10 found | Search | Exact scan | Ratio | Whole recall |")
    print("|---" * 7 + "|")
    with running_server("shared_buffers=512MB", "maintenance_work_mem=512MB") as server:
        for size in arguments.sizes:
            url, facts, tenth = server.new_database(), blended(real, size), size // 10
            ids = load(url, facts)
            print(f"| {size:,} | {size:,} | {measure(url, 'large', ids, facts.vectors, questions)} |", flush=True)
            split_off(url, ids[:tenth])
            figures = measure(url, "small", ids[:tenth], facts.vectors[:tenth], questions)
            print(f"| {size:,} | {tenth:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
