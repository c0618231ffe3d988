"""The agent loop. It yields events, and never prints or reads a terminal."""

MAX_STEPS = 100
"""How many replies a turn may take, unless the user says otherwise."""
AGENT_SHELL = "MEM_AGENT_SHELL"
"""Set in whatever the agent starts, so that a mem in there is not taken for the user."""
LARGEST_FILE = 50_000_000
"""In bytes. A larger file is not read, searched, edited or attached."""
