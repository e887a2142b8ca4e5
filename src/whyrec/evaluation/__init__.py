"""Test a fit on held-out data, beside baselines, and report it."""
