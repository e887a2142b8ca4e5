"""From cells to typed values."""
