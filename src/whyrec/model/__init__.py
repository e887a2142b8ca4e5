"""The public Model: fit it, ask it, save it and load it."""
