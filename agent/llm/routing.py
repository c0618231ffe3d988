"""From a model's name and settings to its provider, address, key and options."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from agent.llm.catalog import listing_of
from agent.llm.errors import Destination
from agent.llm.messages import Dialect
from agent.llm.providers import (
    ADDRESS_VARIABLES,
    DEFAULT_ADDRESSES,
    ENDPOINT_KEY,
    NO_MODEL_ADVICE,
    OLLAMA,
    SELF_HOSTED,
    key_variable_of,
    own_key_variable,
)
from agent.llm.state import Json
from memory.errors import InputError

# Anthropic demands a limit, and for a model that it doesn't know litellm would ask for 4,096 tokens.
CLAUDE_OUTPUT_TOKENS = 32_000
OLLAMA_REPLY_SHARE = 0.5
# litellm turns thinking off for a level that Ollama doesn't have.
OLLAMA_EFFORTS = {"minimal": "low", "xhigh": "high", "max": "high"}
KEYLESS = {OLLAMA, "azure", "hosted_vllm", "llamafile", "lm_studio"}
SPEAK_ANTHROPIC = {"anthropic", "azure_ai", "bedrock", "vertex_ai"}
SERVE_CLAUDE = {*SPEAK_ANTHROPIC, "litellm_proxy", "openrouter"}
# litellm gives every provider's thinking one name, so it is not a field as it came. Groq and others refuse it.
WANT_REASONING = {*SELF_HOSTED, "deepseek", "fireworks_ai", "moonshot", "openai", "openrouter", "zai"}
SERVE_OPEN_MODELS = {*SELF_HOSTED, "fireworks_ai", "openrouter"}
OPENAI_HOST = "api.openai.com"


@dataclass(frozen=True)
class ModelSettings:
    name: str
    """Any litellm model name or, with `api_base`, the name that the endpoint knows it by."""
    api_base: str | None = None
    context_window: int | None = None
    """In tokens. Unset, it is looked up."""
    text_tools: bool = False
    """Tools are described and called in plain text, for a model without native calls."""
    effort: str | None = None
    max_output_tokens: int | None = None
    page_at: int | None = None
    """The most tokens of the window to use."""
    endpoint_key: str | None = ENDPOINT_KEY
    """The variable that holds the key to `api_base`."""
    provider: str | None = None
    """Whose format `api_base` speaks, for a name that does not say. Unset, it is OpenAI's."""


@dataclass(frozen=True)
class Route:
    """How one model is asked."""

    options: Json
    dialect: Dialect
    destination: Destination


def route_to(litellm: Any, settings: ModelSettings, window: int) -> Route:
    provider, model = _provider_and_model(litellm, settings)
    base = _address(settings, provider)
    variable, key = _key(litellm, settings, provider, model)
    if provider.startswith("vertex_ai") and not key:
        _require_google_auth(settings.name)
    options: Json = {
        "model": f"{provider}/{model}",
        "api_base": base,
        # Without one, litellm would refuse to start, or send some provider's key to a stranger.
        "api_key": key or ("none" if base else None),
        "max_retries": 0,
    }
    claude = provider == "anthropic" or (provider in SERVE_CLAUDE and "claude" in model)
    if limit := _output_limit(settings, provider, window, claude):
        options["max_tokens"] = limit
    if provider == OLLAMA:
        # Ollama's default is a few thousand tokens, and it drops the rest of a prompt without a word.
        options["num_ctx"] = window
        # About an unlisted model litellm asks Ollama's default port, whatever the address.
        free = {"litellm_provider": OLLAMA, "mode": "chat", "input_cost_per_token": 0, "output_cost_per_token": 0}
        litellm.model_cost.setdefault(options["model"], free)
    dialect = Dialect(
        settings.name,
        cache_marks=claude,
        wants_reasoning=provider in WANT_REASONING,
        demands_reasoning=provider == "deepseek",
        may_open_think_tag=not claude and _serves_open_models(provider, base),
        signs_order=claude and provider in SPEAK_ANTHROPIC,
        replies_to_results=provider == "mistral" or "stral" in model.lower(),
        images_in_results=claude and provider in SPEAK_ANTHROPIC,
        is_blind=_is_blind(provider, model),
    )
    options |= _effort(litellm, settings, provider, model, dialect)
    destination = Destination(settings.name, variable, key, base, settings.effort)
    return Route(options, dialect, destination)


def options_with(litellm: Any, route: Route, tools: list[Json]) -> Json:
    """A request's options. Its tools can decide whether litellm sends it to OpenAI's Responses API."""
    options: Json = route.options | ({"tools": tools} if tools else {})
    provider, _, model = options["model"].partition("/")
    bridge, _ = litellm.main.responses_api_bridge_check(
        model, provider, tools=tools, reasoning_effort=options.get("reasoning_effort"), api_base=options["api_base"]
    )
    if bridge.get("mode") != "responses":
        return options
    # By default that API keeps the conversation, and may make every argument of a tool mandatory.
    options["store"] = False
    for tool in tools:
        tool["function"]["strict"] = False
    if listing_of(options["model"]).reasons is not False:
        options["extra_body"] = {"include": ["reasoning.encrypted_content"]}
    return options


def uses_responses_api(options: Json) -> bool:
    return "store" in options


def _serves_open_models(provider: str, base: str | None) -> bool:
    """The provider `openai` stands both for OpenAI and for any server that speaks its format."""
    if provider != "openai":
        return provider in SERVE_OPEN_MODELS
    address = base or os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE") or OPENAI_HOST
    return OPENAI_HOST not in address


def _is_blind(provider: str, model: str) -> bool:
    sees = listing_of(f"{provider}/{model}").sees
    # For DeepSeek, litellm drops images without a word unless its table says that the model takes them.
    return not sees if provider == "deepseek" else sees is False


def _output_limit(settings: ModelSettings, provider: str, window: int, claude: bool) -> int | None:
    most = listing_of(settings.name).output_limit
    if asked := settings.max_output_tokens:
        return min(asked, most or asked)
    if provider == OLLAMA:
        # A full window doesn't end a reply there, so a model that rambles would go on for hours.
        return int(window * OLLAMA_REPLY_SHARE)
    if claude and provider == "openrouter":
        # It refuses a request unless the account could pay for the whole limit.
        return min(most or CLAUDE_OUTPUT_TOKENS, CLAUDE_OUTPUT_TOKENS)
    return (most or CLAUDE_OUTPUT_TOKENS) if claude else None


def _effort(litellm: Any, settings: ModelSettings, provider: str, model: str, dialect: Dialect) -> Json:
    effort = settings.effort
    if effort is None:
        return {}
    if provider == OLLAMA:
        return {"reasoning_effort": OLLAMA_EFFORTS.get(effort, effort)}
    is_translated = "reasoning_effort" in (litellm.get_supported_openai_params(model, provider) or ())
    if is_translated or listing_of(settings.name).reasons is False:
        return {"reasoning_effort": effort}
    # litellm refuses an effort for a model that it doesn't know. Whether there is one is left to the provider.
    if dialect.signs_order:
        thinking = {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}
        return {} if effort == "none" else thinking | {"allowed_openai_params": ["thinking"]}
    return {"reasoning_effort": effort, "allowed_openai_params": ["reasoning_effort"]}


def _require_google_auth(name: str) -> None:
    if not (find_spec("google") and find_spec("google.auth")):
        raise InputError(
            f"{name} needs Google's libraries, which are not installed. "
            "Install mem again with its `vertex` extra: uv tool install '.[vertex]'"
        )


def _provider_and_model(litellm: Any, settings: ModelSettings) -> tuple[str, str]:
    prefix, _, model = settings.name.partition("/")
    if prefix in litellm.provider_list and settings.name.endswith("/"):
        raise InputError(f"{settings.name!r} names a provider but no model. Name it as PROVIDER/MODEL.")
    if model and prefix in litellm.provider_list:
        # litellm's plain `ollama` uses an endpoint that knows neither roles nor tools.
        return OLLAMA if prefix == "ollama" else prefix, model
    if settings.api_base:
        return settings.provider or "openai", settings.name
    try:
        model, provider, *_ = litellm.get_llm_provider(settings.name)
    except litellm.BadRequestError as error:
        advice = f"Name it as PROVIDER/MODEL.\n{NO_MODEL_ADVICE}"
        raise InputError(f"No provider is known for the model {settings.name!r}. {advice}") from error
    return provider, model


def _address(settings: ModelSettings, provider: str) -> str | None:
    """None leaves it to litellm, which knows the hosted providers' addresses and reads their variables."""
    if settings.api_base:
        return _base_url(settings.api_base, provider)
    variable = ADDRESS_VARIABLES.get(provider)
    if variable is None or os.environ.get(variable, "").strip():
        return None
    if provider not in DEFAULT_ADDRESSES:
        raise InputError(f"{settings.name} has no address. Set MEM_API_BASE or {variable} to its server's URL.")
    return DEFAULT_ADDRESSES[provider]


def _base_url(api_base: str, provider: str) -> str:
    url = api_base.strip().rstrip("/").removesuffix("/chat/completions")
    if not re.fullmatch(r"https?://([^/\s]*@)?([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?(/\S*)?", url, re.IGNORECASE):
        raise InputError(f"{api_base!r} is not a URL. Set MEM_API_BASE to one such as http://localhost:8080/v1.")
    return url.removesuffix("/v1") if provider == OLLAMA else url


def _key(litellm: Any, settings: ModelSettings, provider: str, model: str) -> tuple[str, str | None]:
    """The variable that should hold the key, and the key. With none, litellm may know other credentials."""
    own = key_variable_of(provider)
    variables = [own_key_variable(settings.name)]
    if settings.api_base and settings.endpoint_key:
        variables.append(settings.endpoint_key)
    wanted_variable = variables[-1] if settings.api_base else own
    # A provider's key goes to another address only if a model's name says whose key to use.
    if not settings.api_base or model != settings.name or settings.provider not in (None, "openai"):
        variables.append(own)
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not re.fullmatch("[!-~]+", key):
                raise InputError(f"{variable} holds a space or a character that no key has. Copy the key again.")
            return variable, key
    if not settings.api_base and provider not in KEYLESS:
        missing = litellm.validate_environment(f"{provider}/{model}")["missing_keys"]
        blank = [own] if own in os.environ else []
        if wanted := [name for name in missing if name.endswith("_API_KEY")] or blank:
            raise InputError(f"{settings.name} needs a key. Set {own if own in wanted else wanted[0]}.")
    return wanted_variable, None
