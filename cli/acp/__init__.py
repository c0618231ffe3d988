"""`mem acp`: the assistant in an editor, over the Agent Client Protocol."""
