"""Many lists at once: workers, checkpoints, exports and call lists."""
