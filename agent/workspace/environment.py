"""The environment of a process that the agent starts."""

import os

from agent import AGENT_SHELL
from agent.llm.providers import is_provider_secret
from memory.system.postgres import without_password

OWN_SECRETS = ("MEM_KEY", "MEM_TEAM_TOKEN")


def child_environment() -> dict[str, str]:
    """The user's, without the keys to memory and to the models. A mem that is started in it is not the user."""
    kept = {name: value for name, value in os.environ.items() if not (name in OWN_SECRETS or is_provider_secret(name))}
    urls = {name: without_password(value) for name, value in kept.items() if name.startswith("MEM_")}
    return kept | urls | {AGENT_SHELL: "1"}
