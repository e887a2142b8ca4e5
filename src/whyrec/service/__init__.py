"""The HTTP API and its store."""
