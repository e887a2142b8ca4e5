"""The web console: server-rendered shells, and plain modules that call the API."""
