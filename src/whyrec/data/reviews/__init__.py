"""Opinions mined from the text of reviews."""
