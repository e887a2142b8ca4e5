"""The indexed data that sources learn from and requests are resolved against."""
