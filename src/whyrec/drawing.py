"""Text and bars for a terminal."""

import re

_EIGHTHS = " ▏▎▍▌▋▊▉"
_CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Without the codes that would move a terminal's cursor, change its colours or reorder a line."""
    return _CONTROL_CODES.sub(" ", text)


def bar(value: float, full: float, width: int = 10) -> str:
    """Solid for what counts in favour and shaded for what counts against; `full` fills the width."""
    eighths = round(8 * width * min(abs(value) / full, 1)) if full else 0
    if value < 0:
        return ("░" * max(1, round(eighths / 8))).ljust(width)
    return ("█" * (eighths // 8) + _EIGHTHS[eighths % 8].strip()).ljust(width)
