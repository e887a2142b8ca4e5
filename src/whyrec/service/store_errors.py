"""How the store refuses."""

from whyrec.errors import WhyrecError


class StoreDownError(WhyrecError):
    """The database cannot be used just now. A write may or may not have been made, so repeat it with the same key."""


class ConflictError(WhyrecError):
    """A write disagrees with what the store already holds."""


class MissingError(WhyrecError):
    """The store holds no such connection, list or key."""
