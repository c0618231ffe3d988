"""What litellm's table says of models. It is read as a file, so that a status line needn't wait for the import."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from agent.llm.providers import DEFAULT_MODELS, SELF_HOSTED, key_variable_of

# Parts of a name that tell litellm which of a provider's APIs to use.
API_NAMES = re.compile(r"(?<=/)(converse|converse_like|invoke|responses)/")
# OpenRouter's names for the makers that litellm calls something else.
MAKERS = {
    "google": ("gemini", "vertex_ai"),
    "mistralai": ("mistral",),
    "moonshotai": ("moonshot",),
    "qwen": ("dashscope",),
    "x-ai": ("xai",),
    "z-ai": ("zai",),
}
HIGHER_PRICE = re.compile(r"input_cost_per_token_above_(\d+)k_tokens")
VERSION = re.compile(r"(\d+)(?:[.-](\d))?\b")
SNAPSHOT = re.compile(r"\d{4}-?\d\d-?\d\d|-\d{4}$|^ft:")


@dataclass(frozen=True)
class Listing:
    """One model's row. For a model that has none, every field is None."""

    name: str | None = None
    window: int | None = None
    output_limit: int | None = None
    input_price: float | None = None
    """In US dollars for a token."""
    dearer_above: int | None = None
    """A request with more tokens than this has a higher price for each."""
    reasons: bool | None = None
    sees: bool | None = None
    """Whether it takes images. Many rows don't say."""


def listing_of(name: str) -> Listing:
    listed = next(filter(None, map(_row_name, _spellings(name))), None)
    if listed is None:
        return Listing()
    row = _table()[listed]
    steps = [int(step[1]) * 1000 for key in row if (step := HIGHER_PRICE.fullmatch(key))]
    return Listing(
        listed,
        row.get("max_input_tokens"),
        row.get("max_output_tokens"),
        0.0 if name.endswith(":free") else row.get("input_cost_per_token"),
        min(steps, default=None),
        bool(row.get("supports_reasoning")),
        row.get("supports_vision"),
    )


def provider_in(name: str) -> str | None:
    """The provider that a name starts with. `Qwen/Qwen3-8B` has none."""
    prefix, _, model = name.partition("/")
    is_provider = prefix in SELF_HOSTED or prefix in _providers() or key_variable_of(prefix) in os.environ
    return prefix.removesuffix("_chat") if model and prefix.islower() and is_provider else None


def providers_of(name: str) -> set[str]:
    """Whose server a model may be on. A name with no provider is an OpenAI-compatible server's, or its maker's."""
    if provider := provider_in(name):
        return {provider}
    maker = "anthropic" if name.startswith("claude-") else _table().get(name, {}).get("litellm_provider")
    return {"openai", maker or "openai"}


def reachable(environ: Mapping[str, str]) -> dict[str, list[str]]:
    """The current models with tool calls, by the variable whose key reaches them. The default model comes first."""
    today = datetime.now(UTC).date().isoformat()
    found: dict[str, list[str]] = {variable: [] for variable in DEFAULT_MODELS if environ.get(variable, "").strip()}
    for name, row in _table().items():
        provider = row.get("litellm_provider", "")
        is_usable = row.get("supports_function_calling") and row.get("mode") in ("chat", "responses")
        is_current = row.get("deprecation_date", "9999") > today and not SNAPSHOT.search(name)
        if is_usable and is_current and environ.get(variable := key_variable_of(provider), "").strip():
            found.setdefault(variable, []).append(f"{provider}/{name.removeprefix(f'{provider}/')}")
    return {variable: _likeliest_first(names, DEFAULT_MODELS.get(variable)) for variable, names in found.items()}


def _likeliest_first(names: list[str], default: str | None) -> list[str]:
    """Higher versions come first, and a model's special editions, whose names extend its own, come last."""

    def rank(name: str) -> tuple[bool, list[int]]:
        version = VERSION.search(name)
        stem, _, ending = name.rpartition("-")
        return ending.isdigit() or stem not in names, [int(part) for part in version.groups("0")] if version else []

    return list(dict.fromkeys(filter(None, (default, *sorted(names, key=rank, reverse=True)))))


def _spellings(name: str) -> Iterator[str]:
    yield name
    yield API_NAMES.sub("", name)
    if routed := re.fullmatch(r"openrouter/~?([^/]+)/([^:]+)(:.*)?", name):
        maker, model = routed[1], routed[2]
        for provider in (f"openrouter/{maker}", *MAKERS.get(maker, (maker,))):
            yield from (f"{provider}/{model}", f"{provider}/{model.replace('.', '-')}")


def _row_name(name: str) -> str | None:
    """The table leaves the provider out of some names."""
    if name in _table():
        return name
    provider, _, model = name.partition("/")
    return model if provider and _table().get(model, {}).get("litellm_provider", "").startswith(provider) else None


@cache
def _providers() -> frozenset[str]:
    return frozenset(row.get("litellm_provider", "") for row in _table().values())


@cache
def _table() -> dict[str, dict[str, Any]]:
    package = find_spec("litellm")
    assert package and package.origin
    rows = json.loads(Path(package.origin).with_name("model_prices_and_context_window_backup.json").read_bytes())
    # One row explains the others' fields in words.
    return {name: row for name, row in rows.items() if name != "sample_spec"}
