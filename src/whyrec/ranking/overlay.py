"""What has changed since the fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Event:
    item: str
    strength: float = 1.0  # 1 for a purchase, less for a glance, negative for a dislike


@dataclass(frozen=True)
class Overlay:
    """Records that count at once, with no refit. Ids that the model does not know are passed over."""

    added: Mapping[str, Sequence[Event]] = field(default_factory=dict)  # by user, oldest first
    hidden: frozenset[str] = frozenset()  # items
    erased: frozenset[str] = frozenset()  # users
