"""From an export's lines to records that make sense, each on its own."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from memory.errors import InputError
from memory.export import HEADER
from memory.facts import graph
from memory.facts.lifecycle import LONGEST_FACT, Fact
from memory.secrets.redaction import redacted_private
from memory.store.export_fields import MemoryId, SessionId, Time, json_object
from memory.store.export_records import (
    END,
    TYPES,
    VERSION,
    Citation,
    CoreRecord,
    EntryRecord,
    LogRecord,
    PendingRecord,
    Quote,
    Record,
    TombstoneRecord,
)
from memory.text.reader import Row, Source
from memory.text.shorten import one_line
from memory.types import SAVED_KINDS, Kind, Role, Scope, Warn
from memory.writes import operations
from memory.writes.operations import Write

LONGEST_REASON = 160


class UnsoundError(Exception):
    """Why a line is skipped."""


def check_version(source: Source) -> None:
    headers = [row for row in source.rows() if row.get("type") == HEADER]
    version = headers[0].get("version") if headers else None
    if len(headers) > 1:
        fault = "holds several exports. Split it, and import each."
    elif type(version) is not int or version < 1:
        fault = "looks like an export, but lacks the first line, which gives its version. Export it again."
    elif version > VERSION:
        fault = f"is an export of version {version}, and this mem reads up to {VERSION}. Upgrade mem to import it."
    else:
        return
    raise InputError(f"{source.path} {fault} Nothing was imported.")


def records(source: Source, warn: Warn) -> Iterator[Record]:
    is_whole = False
    for row in source.rows():
        is_whole |= row.get("type") == END
        try:
            if row.get("type") not in (HEADER, END):
                yield record_of(row)
        except UnsoundError as error:
            source.skip(str(error))
    if not is_whole:
        warn(f"{source.path} lacks its last line, so it may have been cut short. Importing a whole one adds the rest.")


def write_of(record: PendingRecord) -> Write:
    try:
        write = operations.from_json(json.dumps(record.write))
    except (ValidationError, RecursionError):
        raise UnsoundError("write: neither a fact nor a change to core") from None
    if isinstance(write, Fact):
        _require(write.id == record.id, "write: the fact's id is not the record's")
        _require(write.kind in SAVED_KINDS, "write: only a fact or a procedure can wait")
        _validated(tuple[Citation, ...], [asdict(anchor) for anchor in write.anchors])
        _validated(tuple[Quote, ...], [asdict(source) for source in write.sources])
        _validated(tuple[MemoryId | None, SessionId | None], (write.replaces, write.session))
        _validated(tuple[Time, ...], [write.valid_from.isoformat()] if write.valid_from else [])
    return write


def record_of(row: Row) -> Record:
    name = row.get("type")
    if not isinstance(name, str) or name not in TYPES:
        raise UnsoundError("not a known type of record")
    record: Record = _validated(TYPES[name], row)
    if isinstance(record, EntryRecord):
        _check_entry(record)
        step = record.step
        return replace(record, step=step and replace(step, private=redacted_private(step.private)))
    can_be_global = isinstance(record, CoreRecord | LogRecord | TombstoneRecord)
    _require(can_be_global or record.scope is Scope.REPO, f"a {name} can't be global")
    return record


def _check_entry(record: EntryRecord) -> None:
    is_message, is_fact = record.kind is Kind.MESSAGE, record.kind in SAVED_KINDS
    _require(record.kind is not Kind.CORE, "an entry can't be of kind core")
    _require(is_message or not (record.role or record.step or record.shown), "only a message can be part of a turn")
    _require(not record.step or bool(record.session), "a step needs a session")
    _require(is_fact or not (record.relations or record.anchors), "only a fact can have relations or anchors")
    _require(is_fact or record.scope is Scope.REPO, f"a {record.kind} can't be global")
    _require(record.scope is Scope.REPO or not record.anchors, "a global fact can't cite files")
    _require(not record.replaced_by or bool(record.valid_to), "it was replaced, but has no end")
    _require(not is_fact or (record.valid_to or record.time) >= record.time, "it ends before it begins")
    # A redaction mark can be longer than the secret that it stands for.
    _require(not is_fact or len(record.text) <= 2 * LONGEST_FACT, "too long for a fact")
    if record.erased:
        _require(bool(record.step) and not (record.text or record.searchable), "it is erased, but not an emptied step")
    elif record.role is Role.CALL:
        try:
            json_object(record.text)
        except ValueError as error:
            raise UnsoundError(f"text: a call's {error}") from None
    else:
        _require(bool(record.text.strip()) or (is_message and not record.searchable), "it has no text")
    for relation in record.relations:
        _require(bool(graph.key_of(relation.predicate)), "a relation has no predicate")


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise UnsoundError(reason)


def _validated(type: Any, value: object) -> Any:
    try:
        return _adapter(type).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "not well formed" if first["type"] == "string_pattern_mismatch" else first["msg"]
        reason = f"{'.'.join(map(str, first['loc']))}: {cause.removeprefix('Value error, ')}"
        raise UnsoundError(one_line(reason, LONGEST_REASON)) from None


@cache
def _adapter(type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(type)
