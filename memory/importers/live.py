"""Importing a transcript that another agent is still writing."""

from pathlib import Path

from memory.errors import InputError
from memory.importers import files
from memory.importers.dedupe import early_key
from memory.importers.detect import DOCUMENT, Format, Special, detect
from memory.importers.record import Record
from memory.importers.writer import Writer
from memory.secrets.redaction import redacted
from memory.store import hosts
from memory.store.database import Database
from memory.text.reader import Source
from memory.types import Role


def take_in(db: Database, root: Path, transcript: Path) -> None:
    # Its last line may be only half written, and is read again the next time.
    files.import_files(db, root, {transcript: _format_of(transcript)}, lambda _: None)


def add_reply(db: Database, format: str, session: str, transcript: Path, text: str) -> None:
    """Store a turn's last reply, if the transcript lags behind it. It is not stored again once that has it."""
    last = hosts.last_said(db, format, session, Role.ASSISTANT, 1)
    if last and redacted(text).strip().endswith(last[0].text):
        return
    replies = (record for record in _format_of(transcript).read(Source(transcript)) if record.role is Role.ASSISTANT)
    if not any(record.text == text.strip() for record in replies):
        reply = Record(text.strip(), Role.ASSISTANT, session=session)
        Writer(db).write(format, {early_key(format, reply): reply})


def _format_of(transcript: Path) -> Format:
    format = detect(transcript)
    if format is DOCUMENT or isinstance(format, Special):
        raise InputError(f"{transcript} is not an agent's transcript, so it was not imported.")
    return format
