"""The sessions of other agents, such as Claude Code, that use this memory through hooks."""
