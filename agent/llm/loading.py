"""Importing litellm in the background, and setting it up to be quiet, offline and on mem's own transport."""

import logging
import os
import warnings
from functools import cache
from typing import Any

from agent.preload import BackgroundImport


def preload() -> None:
    """Start importing litellm, which takes seconds, while the user types."""
    _importing()


@cache
def _importing() -> BackgroundImport:
    # Read whenever litellm would fetch a price list or a tokenizer.
    os.environ["LITELLM_OFFLINE_MODE"] = "true"
    return BackgroundImport(_import_litellm)


def _import_litellm() -> None:
    # Its log would go to the terminal, and quotes the conversation.
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logging.getLogger(name).disabled = True
    warnings.filterwarnings("ignore", module=r"(litellm|openai|pydantic)\b")
    # In any other mode it loads a `.env`. The user's commands must not inherit this.
    mode = os.environ.get("LITELLM_MODE")
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    try:
        import litellm
    finally:
        del os.environ["LITELLM_MODE"]
        os.environ.update({"LITELLM_MODE": mode} if mode else {})
    litellm.suppress_debug_info = True
    litellm.disable_streaming_logging = True
    # It would load a tokenizer before the first word of a reply, which takes half a second, for a count that is unused.
    litellm.disable_token_counter = True
    _use_own_transport(litellm)


def _use_own_transport(litellm: Any) -> None:
    import httpx
    from litellm.llms.custom_httpx.http_handler import get_default_headers, get_ssl_configuration

    from agent.llm.transport import Transport

    def connect(proxy: str | None) -> httpx.BaseTransport:
        certificate = os.environ.get("SSL_CERTIFICATE")
        return httpx.HTTPTransport(verify=get_ssl_configuration(), cert=certificate, proxy=proxy)

    def new_client(*_: object) -> httpx.Client:
        return httpx.Client(transport=transport, headers=get_default_headers(), follow_redirects=True)

    transport = Transport(connect)
    # The first serves the providers that litellm reaches through OpenAI's client. For the others it has no setting.
    litellm.client_session = new_client()
    litellm.HTTPHandler.create_client = new_client


def loaded_litellm() -> Any:
    """The litellm module, once its import has ended."""
    _importing().wait()
    import litellm

    return litellm
