"""Finding the passages whose vectors are nearest to a query's: in Chroma, or by an exact scan.

The scan serves a process that has not started Chroma, and whatever Chroma lacks or fails at.
"""

import heapq
from collections.abc import Iterable
from contextlib import suppress

import numpy

from memory.errors import StoreError
from memory.index.chroma import segments
from memory.index.chroma.worker import WORKER, ChromaError, ChromaUnavailableError
from memory.store import candidates, scans, vectors
from memory.store.candidates import Filter
from memory.store.database import Database
from memory.store.vectors import Segment
from memory.types import Warn

Cosines = dict[int, float]
"""By passage."""
Answers = dict[Segment, Cosines]


def nearest(db: Database, vector: bytes, count: int, wanted: Filter, warn: Warn) -> list[int]:
    # The unarchived come first, so that a vector that is archived meanwhile is seen twice and not missed.
    found = _scan(vector, scans.unarchived(db, wanted), count)
    stored = vectors.segments(db)
    answers: Answers = {}
    try:
        if stored and segments.in_use(db) and WORKER.can_search:
            answers = _ask_chroma(db, stored, vector, count)
    except ChromaUnavailableError as error:
        warn(f"Chroma can't be started ({error}), so vectors are scanned instead. Reinstall mem to fix that.")
    served = _filtered(db, answers, count, wanted)
    if rest := [segment.seq for segment in stored if segment not in served]:
        found |= _scan(vector, scans.archived(db, rest, wanted), count)
    for segment, near in answers.items():
        found |= served.get(segment, {})
        if not near and segment in vectors.segments(db):
            warn("Part of the vector index was damaged. Nothing is lost, and it will be rebuilt.")
            with suppress(StoreError):
                vectors.drop(db, segment)
    return _best(found, count)


def _ask_chroma(db: Database, asked: list[Segment], vector: bytes, count: int) -> Answers:
    """A damaged segment's answer is empty."""
    folders = [segments.path_of(db, segment.folder) for segment in asked]
    try:
        return dict(zip(asked, WORKER.nearest(folders, vector, count), strict=True))
    except ChromaUnavailableError:
        raise
    except ChromaError:
        if len(asked) == 1:
            return {asked[0]: {}}
    # Damage may end Chroma's process, so only asking each alone shows where it is.
    return {segment: _ask_chroma(db, [segment], vector, count)[segment] for segment in asked}


def _filtered(db: Database, answers: Answers, count: int, wanted: Filter) -> Answers:
    """Chroma knows nothing but ids, so an answer is of use only if the filter lets most of it through."""
    cosines = {passage: cosine for near in answers.values() for passage, cosine in near.items()}
    best = _best(cosines, count)
    passed = set(candidates.passing(db, best, wanted))
    is_wide = len(passed) > len(best) / 2
    if not is_wide:
        passed.update(candidates.passing(db, cosines.keys() - best, wanted))
    kept = {segment: {one: near[one] for one in passed & near.keys()} for segment, near in answers.items() if near}
    return {segment: near for segment, near in kept.items() if is_wide or len(near) > len(answers[segment]) / 2}


def _best(cosines: Cosines, count: int) -> list[int]:
    return heapq.nlargest(count, cosines, key=lambda passage: (cosines[passage], passage))


def _scan(vector: bytes, batches: Iterable[scans.Batch], count: int) -> Cosines:
    """The nearest `count` of them."""
    query = numpy.frombuffer(vector, "<f4")
    passages: list[int] = []
    parts = [numpy.empty(0, "<f4")]
    for batch in batches:
        matrix = numpy.frombuffer(batch.vectors, "<f4").reshape(len(batch.passages), -1)
        passages += batch.passages
        # A matrix product would wait for its threads, and round a row by its place in the batch.
        parts.append(numpy.einsum("ij,j->i", matrix, query))
    cosines = numpy.concatenate(parts)
    return {passages[row]: float(cosines[row]) for row in numpy.lexsort((numpy.array(passages), cosines))[-count:]}
