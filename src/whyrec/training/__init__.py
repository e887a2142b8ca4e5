"""From a corpus to a fitted engine: the plan, its tuning, and calibration."""
