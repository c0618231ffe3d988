"""Tokens and money, in words."""

from agent.events import Usage


def spending(usage: Usage) -> str:
    tokens = f"{usage.input_tokens + usage.output_tokens:,} tokens"
    return tokens if usage.cost is None else f"{tokens} ({dollars(usage.cost)})"


def dollars(cost: float) -> str:
    return f"${cost:.2f}" if cost >= 0.1 or not cost else f"${cost:.3f}"
