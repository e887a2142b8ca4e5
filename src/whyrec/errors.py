"""Mistakes that a user can mend. Each message names the cause and the next step."""

from collections.abc import Collection, Iterable


class WhyrecError(Exception):
    """The root of every error that whyrec raises on purpose."""


class DataError(WhyrecError):
    """A file or table cannot be used as it is."""


class ConfigError(WhyrecError):
    """A setting is unknown or out of range."""


class QueryError(WhyrecError):
    """A request names something unknown, or asks for the impossible."""


class ModelFileError(WhyrecError):
    """A model file cannot be read or written."""


class ClusterError(WhyrecError):
    """A cluster cannot be reached, or cannot do the work."""


def nearest(word: str, known: Iterable[str], limit: int = 3) -> list[str]:
    """The known words that `word` may be a slip for, closest first."""
    from rapidfuzz import fuzz, process

    matches = process.extract(
        word[:200], list(known), scorer=fuzz.ratio, processor=str.casefold, limit=limit, score_cutoff=65
    )
    return [match for match, _, _ in matches]


def suggestion(word: str, known: Collection[str]) -> str:
    """A sentence that offers the nearest known words or, if none is near, some of the choices."""
    if close := nearest(word, known):
        return f"Did you mean {' or '.join(map(repr, close))}?"
    if not known:
        return "There are none to choose from."
    choices = list(known)
    if len(choices) > 20:
        return f"The {len(choices):,} choices include {', '.join(map(repr, choices[:5]))}."
    return f"Choose from {', '.join(map(repr, choices))}."
