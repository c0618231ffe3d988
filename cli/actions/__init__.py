"""What a user asks of memory in the same way at a shell, in the REPL, in an editor or over MCP."""
