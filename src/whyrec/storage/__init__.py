"""The model file: its format, and the migration of older ones."""
