"""Reading the JSON files that people write by hand."""

import json
from pathlib import Path
from typing import Any

from memory.errors import InputError
from memory.text.encoding import decode


def read_json(path: Path) -> Any:
    """A missing or blank file counts as `{}`. An `InputError` gives the reason, for the caller to name the file."""
    try:
        return json.loads(decode(path.read_bytes()).strip() or "{}")
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InputError(f"it can't be read ({error.strerror}).") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error}).") from error


def field_of(table: dict[str, Any], key: str, shape: type) -> Any:
    """The value of a field, which must have this type. A missing or null field gives that type's empty value."""
    value = table.get(key) or shape()
    if not isinstance(value, shape):
        raise InputError(f'"{key}" should look like {json.dumps(shape())}.')
    return value
