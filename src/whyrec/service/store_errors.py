"""How the store refuses."""

from whyrec.errors import WhyrecError


class StoreDownError(WhyrecError):
    """The database cannot be used just now. A write may or may not have been made, so repeat it with the same key."""

    @property
    def cause(self) -> str:
        """In the database's own words. They may name a host or a path, so they are for the log and not for clients."""
        return " ".join(getattr(self, "__notes__", [str(self)]))


class ConflictError(WhyrecError):
    """A write disagrees with what the store already holds."""


class MissingError(WhyrecError):
    """The store holds no such connection, list or key."""
