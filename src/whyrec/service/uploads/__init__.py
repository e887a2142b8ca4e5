"""Exports that are dropped on the console: keeping them, reading them, and fitting on them in another process."""
