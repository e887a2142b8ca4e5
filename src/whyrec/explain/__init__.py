"""Questions about a result."""
