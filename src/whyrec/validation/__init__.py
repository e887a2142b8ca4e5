"""Splits and measures, for `fit` and `evaluate` alike."""
