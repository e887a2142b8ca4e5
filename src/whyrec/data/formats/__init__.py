"""From bytes and frames to tables of cells."""
