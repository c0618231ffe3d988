"""Reading the JSON files that people write by hand."""

import json
from typing import Any

from memory.errors import InputError


def field_of(table: dict[str, Any], key: str, shape: type) -> Any:
    """One that is missing or null is empty."""
    value = table.get(key) or shape()
    if not isinstance(value, shape):
        raise InputError(f'"{key}" should look like {json.dumps(shape())}.')
    return value
