"""The conversation: words in, queries out."""
