"""The user's own hooks: commands that run at points of a turn, in Claude Code's format."""
