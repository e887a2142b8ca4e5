"""The two years that the sample covers. They are fixed, so that a seed gives the same data on any day."""

from datetime import datetime, timedelta

START = datetime(2024, 1, 1)
END = datetime(2026, 1, 1)
_MINUTES = (END - START) // timedelta(minutes=1)


def moment(progress: float) -> datetime:
    """The minute that lies `progress` (0 to 1) of the way through the period."""
    return START + timedelta(minutes=int(progress * _MINUTES))
