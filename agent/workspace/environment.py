"""The environment of a process that the agent starts."""

import os

from agent import AGENT_SHELL
from agent.llm.providers import is_provider_secret

OWN_SECRETS = ("MEM_KEY", "MEM_SYNC_KEY", "MEM_SYNC_URL", "MEM_TEAM_TOKEN", "MEM_TEAM_URL")
"""The addresses are among them, since a database's URL may hold its password."""
PROJECT_FOLDER = "CLAUDE_PROJECT_DIR"
"""By this name, hooks and `.mcp.json` files know the repository's root."""


def child_environment() -> dict[str, str]:
    """The user's, without the keys to memory and to the models. A mem that is started in it is not the user."""
    kept = {name: value for name, value in os.environ.items() if not (name in OWN_SECRETS or is_provider_secret(name))}
    return kept | {AGENT_SHELL: "1"}
