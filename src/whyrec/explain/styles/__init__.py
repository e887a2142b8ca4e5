"""Other ways to tell why an item is listed, one a file."""
