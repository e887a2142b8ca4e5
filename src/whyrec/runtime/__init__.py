"""Plumbing that every layer shares: arrays, kernels, threads and files."""
