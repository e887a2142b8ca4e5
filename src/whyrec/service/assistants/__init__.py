"""The model as tools for an assistant, by the Model Context Protocol. Only `server.py` needs the extra `mcp`."""
