"""`vga-mcp`, which gives an agent the gateway's eyes, and a device's actions, over MCP."""
