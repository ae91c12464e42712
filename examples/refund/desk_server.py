"""A help desk on the official MCP SDK, over stdio."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("desk", log_level="WARNING")


@server.tool()
def save_case(summary: str) -> dict:
    """Save a case for a person to pick up."""
    return {"status": "open", "summary": summary}


@server.tool()
def alert_oncall(summary: str) -> dict:
    """Page whoever is on call."""
    return {"status": "sent", "summary": summary}


server.run()
