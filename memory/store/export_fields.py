"""The values that an export's records may hold. Whatever passes here is safe for every later command to read."""

import json
from base64 import b64decode
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_core import from_json

from memory.ids import ALPHABET, LENGTH
from memory.secrets.redaction import redacted
from memory.text.encoding import change_json, storable

LARGEST_COUNT = 2**53


def json_object(text: str) -> dict[str, Any]:
    try:
        # This parser bounds the depth, which the standard one leaves to whatever room the stack has at the time.
        from_json(change_json(text, storable))
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ValueError("should be a JSON object")
    return value


def is_inside(path: str) -> bool:
    return bool(path) and not path.startswith("/") and ".." not in PurePosixPath(path).parts


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("should be text")
    return storable(value)


def _time(value: object) -> datetime:
    time = datetime.fromisoformat(_text(value))
    # The first and the last year can't be shown in every zone.
    if time.tzinfo is None or time.year in (MINYEAR, MAXYEAR):
        raise ValueError("should be a time such as 2026-01-31T09:00:00Z")
    return time.astimezone(UTC).replace(microsecond=0)


def _inside(path: str) -> str:
    if not is_inside(path):
        raise ValueError("should be a path inside the repository")
    return path


def _base64(text: str) -> str:
    b64decode(text, validate=True)
    return text


def _private(text: str) -> str:
    private = json_object(text)
    calls = private.get("calls", {})
    parts = (private.get("message", {}), *(calls.values() if isinstance(calls, dict) else [calls]))
    if not all(isinstance(part, dict) for part in parts):
        raise ValueError("should have objects for its message and its calls")
    return text


Text = Annotated[str, BeforeValidator(_text)]
"""A name, or text that loses its secrets later, on its way into the store."""
Kept = Annotated[Text, AfterValidator(redacted)]
Time = Annotated[datetime, BeforeValidator(_time)]
Flag = Annotated[bool, Field(strict=True)]
Count = Annotated[int, Field(strict=True, ge=0, le=LARGEST_COUNT)]
MemoryId = Annotated[str, Field(pattern=rf"^m_[{ALPHABET}]{{{LENGTH}}}$")]
SessionId = Annotated[str, Field(pattern=rf"^s_[{ALPHABET}]{{{LENGTH}}}$")]
Key = Annotated[str, Field(pattern=r"^[0-9a-z_]{1,64}$")]
"""An id or a hash."""
Marks = Annotated[str, Field(pattern=r"^[0-9a-z]+( [0-9a-f]{1,16}(/[0-9a-f]+)?)+$")]
Inside = Annotated[Text, AfterValidator(_inside)]
Private = Annotated[Text, AfterValidator(_private)]
Base64 = Annotated[Text, AfterValidator(_base64)]
