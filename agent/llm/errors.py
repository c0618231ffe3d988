"""What a failed request means: try again, page, or tell the user what to change.

litellm's own classes blur the cases (a refused connection is its "500"), so this reads the errors beneath them.
"""

import ast
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from agent.llm.types import ModelError, TooLongError
from memory.text.encoding import storable
from memory.text.shorten import one_line

RETRIES = 5
UNREACHABLE_RETRIES = 1
BAD_REPLY_RETRIES = 3
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0
QUOTED_CHARACTERS = 400

TOO_LONG = re.compile(
    r"context.(length|window|size|limit)|(prompt|input|request) (is |was )?too.(long|large)|maximum prompt length"
    r"|input token count.*exceeds|reduce the length of|exceeded model token limit|maximum model length"
    r"|too many (input )?tokens|`inputs` tokens \+|context the overflows",
    re.IGNORECASE,
)
NAMED_WINDOW = re.compile(
    r"(?:(?:maximum (?:context|prompt|model) length|context (?:length|window|size)|token limit)"
    r"(?: is| of|:)?(?: only)? \(?|tokens allowed \(|\d(?: tokens)? > |must be <= |limit of |n_ctx\W+)(\d[\d,]{2,})"
    r"|(\d+) maximum context length",
    re.IGNORECASE,
)
# One request is larger than the account's allowance for a whole minute, so waiting can't help.
OVER_A_MINUTES_TOKENS = re.compile(r"Request too large.{0,300}?tokens per min.{0,20}?Limit:? (\d+)", re.IGNORECASE)
NO_FREE_TIER = re.compile(r"limit: 0\b")
NO_CREDIT = re.compile(
    r"insufficient.(quota|balance|credits|funds)|credit balance is too low|billing_(hard_limit|not_active)"
    r"|exceeded_current_quota|spending (limit|cap)|specified (workspace )?API usage limits",
    re.IGNORECASE,
)
DAILY_LIMIT = re.compile(r"PerDay|per.day\b")
BAD_CALL = re.compile(r"tool_use_failed|output_parse_failed|Failed to call a function|[Tt]ool call validation failed")
UNKNOWN_FIELD = re.compile(r"unsupported|not (permitted|allowed|supported)|unknown|unexpected|unrecogni", re.IGNORECASE)
# Gemini and xAI answer a wrong key with 400.
WRONG_KEY = re.compile(r"api.key.(not.valid|invalid|expired)|(incorrect|invalid) api.key", re.IGNORECASE)
QUOTED_MESSAGE = re.compile(r"""["'](?:message|error)["']: ?((["'])(?>(?:\\.|(?!\2).)+)\2)""")
CUT = re.compile(r"stream (ended )?before", re.IGNORECASE)
STALE_THINKING = re.compile(
    r"signature`? in `?thinking|thinking`? blocks.*cannot be modified|thought.signature|invalid_encrypted_content"
    r"|Item with id \W*rs_",
    re.IGNORECASE,
)
# llama.cpp and Ollama say so with a 500, which would be tried again.
NO_IMAGES = re.compile(
    r"image input|(process|decode|load) (the )?image|not support (image|vision|multimodal)", re.IGNORECASE
)
RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')


@dataclass(frozen=True)
class Destination:
    model: str
    key_variable: str
    key: str | None = None
    url: str | None = None
    effort: str | None = None


class TransientError(ModelError):
    """Worth another try. The message is for when the tries have run out."""

    def __init__(self, reason: str, advice: str, retries: int = RETRIES, asked_pause: float | None = None) -> None:
        super().__init__(f"{reason.rstrip('.')}. {advice}")
        self.reason = reason
        self.retries = retries
        self._asked_pause = asked_pause

    def pause(self, attempt: int) -> float:
        seconds = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1) if self._asked_pause is None else self._asked_pause
        return min(max(0.0, seconds), LONGEST_PAUSE_SECONDS)


class StaleThinkingError(ModelError):
    """Claude's thinking is signed together with all that came before it, which a core edit or paging changes."""


class RefusedError(ModelError):
    """The provider found fault with the request."""

    def __init__(self, model: str, said: str, advice: str, details: str) -> None:
        super().__init__(f"The request to {model} failed: {said}. {advice}")
        self.said = said
        self._details = details

    def unknown_among(self, fields: set[str]) -> set[str]:
        """The fields that the provider says it does not take."""
        return fields & set(re.findall(r"\w+", self._details)) if UNKNOWN_FIELD.search(self._details) else set()


def bad_reply(reason: str) -> TransientError:
    """The model's slip and not the server's, so there is nothing to wait for."""
    return TransientError(reason, "Try again, or use another model.", BAD_REPLY_RETRIES, asked_pause=0)


def cut_stream(model: str) -> TransientError:
    return TransientError(f"The reply from {model} broke off", "Check the connection and the address, and try again.")


def explain(error: Exception, to: Destination) -> ModelError:
    causes = _causes(error)
    # By name, because litellm and the OpenAI client each bring their own HTTP library. The outermost of a name wins.
    kinds: dict[str, Any] = {kind.__name__: cause for cause in reversed(causes) for kind in type(cause).__mro__}
    if broken := _connection_fault(kinds, str(error), to):
        return broken
    response = getattr(kinds.get("HTTPStatusError"), "response", None)
    status = getattr(response or error, "status_code", None)
    bodies = [cause.body for cause in causes if hasattr(cause, "body") and cause.body]
    details = "\n".join(map(str, (*causes, *bodies)))
    said = _providers_words(getattr(error, "original_exception", None) or error, bodies, to.key)
    # First, because the body quotes what the model wrote, which may have any of the words that are sought below.
    if BAD_CALL.search(details):
        return bad_reply(f"{to.model} wrote a call that could not be read: {said}")
    if STALE_THINKING.search(details):
        return StaleThinkingError(f"{to.model} turned down its earlier thinking: {said}. Start afresh with /clear.")
    if allowance := OVER_A_MINUTES_TOKENS.search(details):
        return TooLongError(f"The request is over this account's limit for {to.model}: {said}", int(allowance[1]))
    if advice := _billing_advice(status, details):
        return ModelError(f"The account can't use {to.model} now: {said}. {advice}")
    if status == 413 or (status != 429 and TOO_LONG.search(details)):
        named = NAMED_WINDOW.search(details)
        window = int((named[1] or named[2]).replace(",", "")) if named else None
        return TooLongError(f"The request is too long for {to.model}: {said}", window)
    if NO_IMAGES.search(details):
        return RefusedError(to.model, said, "Choose another model with --model.", details)
    if "unexpected response from Ollama" in details:
        # Its errors in mid-stream have no status, and litellm calls them bad requests.
        return TransientError(f"{to.model} failed: {said}", "Ollama's log may say more.")
    # What fails before anything is sent, such as a missing package, is also a "500" to litellm.
    if (response or "MidStreamFallbackError" in kinds) and status and (status in (408, 429) or status >= 500):
        problem = "is rate-limited" if status == 429 else f"failed ({status})"
        advice = "Try again later, or choose another model with --model."
        return TransientError(f"{to.model} {problem}: {said}", advice, asked_pause=_asked_pause(response, details))
    if status == 401 or WRONG_KEY.search(details):
        return ModelError(f"The key for {to.model} was not accepted: {said}. Set {to.key_variable} to a valid key.")
    if "UnsupportedParamsError" in kinds and to.effort and "effort" in details:
        # The rest of litellm's message is advice for a programmer.
        said = re.split(r"\.? To drop ", said)[0]
    return RefusedError(to.model, said, _advice(status, details, to), details)


def _connection_fault(kinds: dict[str, Any], message: str, to: Destination) -> TransientError | None:
    if failed := kinds.get("ProxyError") or kinds.get("ConnectError") or kinds.get("ConnectTimeout"):
        url = to.url or str(failed.request.url).partition("?")[0]
        return TransientError(
            f"Can't reach {_without_password(url)}: {str(failed) or 'timed out'}",
            "Check the proxy, or add the host to NO_PROXY."
            if "ProxyError" in kinds
            else "Check the address (MEM_API_BASE), the network, and that the server is running.",
            retries=0 if "ConnectTimeout" in kinds else UNREACHABLE_RETRIES,
        )
    if "TimeoutException" in kinds:
        return TransientError(f"{to.model} went silent", "Try again later, or choose another model with --model.")
    is_cut = "MidStreamFallbackError" in kinds and CUT.search(message)
    return cut_stream(to.model) if is_cut or "RemoteProtocolError" in kinds or "NetworkError" in kinds else None


def _billing_advice(status: int | None, details: str) -> str | None:
    """For a limit that a few minutes' wait won't lift."""
    if status == 429 and NO_FREE_TIER.search(details):
        return "The key's plan has no quota for it. Turn on billing, or use --model gemini/gemini-flash-latest."
    if status == 402 or NO_CREDIT.search(details):
        return "Add credit on the provider's billing page, or choose another model with --model."
    if status == 429 and DAILY_LIMIT.search(details):
        return "The day's quota is used up. Wait, change the billing plan, or choose another model with --model."
    return None


def _advice(status: int | None, details: str, to: Destination) -> str:
    if re.search(r"not support (tools|function)|tool.call.parser|--jinja", details):
        return "Set MEM_TEXT_TOOLS=1 to let it call tools in plain text."
    if to.effort and re.search(r"effort|thinking", details, re.IGNORECASE):
        return f"It may not take the effort {to.effort!r}. Choose another, or `default`, with --effort or /effort."
    if re.search(r"max_?(output_?|completion_)?tokens", details, re.IGNORECASE):
        return "Set MEM_MAX_OUTPUT_TOKENS to a limit that it takes."
    address = f" and the address {_without_password(to.url)}, which often ends in /v1" if to.url else ""
    return {
        403: f"Check that the key in {to.key_variable} may use this model.",
        404: f"Check the model's name (MEM_MODEL){address}.",
    }.get(status or 0, "Choose another model with --model, or start afresh with /clear.")


def _causes(error: BaseException | None) -> list[BaseException]:
    causes = []
    while error is not None and error not in causes:
        causes.append(error)
        error = getattr(error, "original_exception", None) or error.__cause__ or error.__context__
    return causes


def _providers_words(error: BaseException, bodies: list[object], key: str | None) -> str:
    # Where a body's `error` is a bare string, the OpenAI client leaves it out of its own message.
    bare = next((body for body in bodies if isinstance(body, str)), None)
    text = bare or str(error).partition("Traceback (most recent")[0]
    with suppress(ValueError, SyntaxError):
        # litellm quotes the response's body as text, as bytes or as a dictionary.
        if body := re.search(r"\bb(['\"])\W*\{.*\1", text):
            text = ast.literal_eval(body[0]).decode(errors="replace")
        if quoted := QUOTED_MESSAGE.search(text):
            text = json.loads(quoted[1]) if quoted[2] == '"' else ast.literal_eval(quoted[1])
    # In mid-stream it takes Groq's error code for a number, and the code is all that is left of the message.
    text = text.rpartition("invalid literal for int() with base 10: ")[2]
    text = re.sub(r"^(litellm\.\w+: |\w+(Error|Exception)\w*( -|:) )+", "", text)
    return one_line(storable(text.replace(key, "[key]") if key else text), QUOTED_CHARACTERS).rstrip(".")


def _asked_pause(response: Any, details: str) -> float | None:
    header = response.headers.get("retry-after", "").strip() if response else ""
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    if in_body := RETRY_DELAY.search(details):
        return float(in_body[1])
    try:
        return parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return None


def _without_password(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url)
