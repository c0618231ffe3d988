"""Being the memory of another agent, the host, through its hooks and MCP."""

CONNECTED_AS = "MEM_HOST"
"""A variable of the MCP server that `mem connect` adds. It tells that entry from one that the user wrote."""
