"""Feedback since the fit: checked, made to count at once, folded into the next fit, and erased."""
