"""Builds the manual as a site: the pages of `docs/`, and a reference that is generated from the code."""
