"""Answers that are more than a list for one person: groups, opinion leaders, bundles and sequences."""
