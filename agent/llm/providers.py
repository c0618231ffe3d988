"""What can be said about model providers from the environment alone, without the cost of importing litellm."""

import re
from collections.abc import Mapping

DEFAULT_MODELS = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai/gpt-6.2-sol",
    "GEMINI_API_KEY": "gemini/gemini-pro-latest",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-v4-pro",
    "XAI_API_KEY": "xai/grok-4.7",
    "MISTRAL_API_KEY": "mistral/mistral-medium-latest",
    "GROQ_API_KEY": "groq/openai/gpt-oss-120b",
    "OPENROUTER_API_KEY": "openrouter/deepseek/deepseek-v4-pro",
}
ENDPOINT_KEY = "MEM_API_KEY"
SLEEP_ENDPOINT_KEY = "MEM_SLEEP_API_KEY"
OLLAMA = "ollama_chat"
# Given no address for one of these, litellm falls back to OpenAI's. Each has a variable that can give it one.
ADDRESS_VARIABLES = {
    "azure_ai": "AZURE_AI_API_BASE",
    "custom_openai": "OPENAI_API_BASE",
    "hosted_vllm": "HOSTED_VLLM_API_BASE",
    "litellm_proxy": "LITELLM_PROXY_API_BASE",
    "lm_studio": "LM_STUDIO_API_BASE",
    "openai_like": "OPENAI_LIKE_API_BASE",
    "xinference": "XINFERENCE_API_BASE",
}
DEFAULT_ADDRESSES = {"lm_studio": "http://localhost:1234/v1"}
SELF_HOSTED = {"docker_model_runner", "llamafile", "ollama", OLLAMA, *ADDRESS_VARIABLES} - {"azure_ai"}
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

NO_MODEL_ADVICE = """\
For a hosted model, set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY.
For Ollama, run `mem config set model ollama_chat/NAME`.
For any OpenAI-compatible server, set MEM_API_BASE to its URL and MEM_MODEL to the model's name."""

# By name, and not every `*_API_KEY`: a project's own tests may need the key to its payment service.
PROVIDERS = """
    AI21 AIML ALEPH_ALPHA ALEPHALPHA ANTHROPIC ANYSCALE ARK AZURE_AI AZURE_OPENAI BASETEN BYTEZ CEREBRAS CLARIFAI
    CLAUDE CODESTRAL COHERE COMETAPI DASHSCOPE DEEPINFRA DEEPSEEK FEATHERLESS FIREWORKS FIREWORKSAI FRIENDLI FRIENDLIAI
    GEMINI GIGACHAT GROQ HOSTED_VLLM HUGGINGFACE HYPERBOLIC LITELLM LLAMA LLAMAFILE LM_STUDIO MINIMAX MISTRAL MOONSHOT
    NEBIUS NLP_CLOUD NOVITA NSCALE NVIDIA_NIM OLLAMA OPENAI OPENROUTER PALM PERPLEXITY PERPLEXITYAI REPLICATE SAMBANOVA
    TOGETHER TOGETHERAI VERCEL_AI_GATEWAY VOLCENGINE VOYAGE WATSONX XAI ZAI
"""
SECRET = rf"""(?xi)
    ({"|".join(PROVIDERS.split())})_(\w+_)?(KEY|APIKEY|TOKEN|SECRET|CREDENTIALS)
    | (AZURE|CO|DATABRICKS|GOOGLE|OR)_API_KEY | AZURE_AD_TOKEN | AWS_BEARER_TOKEN_BEDROCK | VERTEX(AI)?_CREDENTIALS
    | MEM_(\w+_)?API_KEY"""


def choose_model(environ: Mapping[str, str]) -> str | None:
    """A good coding model of the first provider whose key is set."""
    return next((model for variable, model in DEFAULT_MODELS.items() if environ.get(variable, "").strip()), None)


def key_variable_of(provider: str) -> str:
    return f"{provider.removesuffix('_chat').upper()}_API_KEY"


def own_key_variable(model: str) -> str:
    """The variable for a key that only this model is sent."""
    return f"MEM_{re.sub('[^A-Z0-9]+', '_', model.upper()).strip('_')}_API_KEY"


def is_provider_secret(variable_name: str) -> bool:
    return re.fullmatch(SECRET, variable_name) is not None
