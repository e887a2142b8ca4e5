"""A query that is not strict does without the ids that the model does not know."""

from collections.abc import Container

from whyrec.corpus.corpus import Corpus
from whyrec.query import Query
from whyrec.ranking.overlay import Overlay
from whyrec.rules import Rule

_NAMING_ITEMS = ("history", "dislikes", "without", "exclude", "only", "rerank")
_QUOTED = 5


def without_unknown(
    corpus: Corpus, query: Query, overlay: Overlay, notes: list[str], absent: Container[str] = ()
) -> Query:
    """The notes repeat only what the query said, so they tell nothing of other people or of sensitive items."""
    unknown: dict[str, None] = {}

    def known(id_: str) -> bool:
        if (place := corpus.items.lookup(id_)) is None or corpus.items.is_among(place, absent):
            unknown[id_] = None
        return id_ not in unknown

    def narrowed(rule: Rule) -> Rule:
        named = getattr(rule, "items", None)
        return rule.model_copy(update={"items": tuple(filter(known, named))}) if named else rule

    kept: dict[str, object] = {name: tuple(filter(known, ids)) for name in _NAMING_ITEMS if (ids := vars(query)[name])}
    kept["ratings"] = {id_: rating for id_, rating in query.ratings.items() if known(id_)}
    kept["rules"] = tuple(map(narrowed, query.rules))
    if query.similar_to is not None and not known(query.similar_to):
        kept["similar_to"] = None
    if unknown:
        more = f" and {len(unknown) - _QUOTED:,} more" * (len(unknown) > _QUOTED)
        quoted = ", ".join(f"{id_!r:.60}" for id_ in list(unknown)[:_QUOTED])
        notes.append(f"Skipped, as the model knows no such item: {quoted}{more}.")
    if query.user is not None and not _is_known(corpus, query.user, overlay):
        kept |= {"user": None, "buyer": query.buyer or query.user} if query.needs else {"user": None}
        notes.append(f"The model knows no user {query.user!r:.60}, so this is a newcomer's list.")
    return query.model_copy(update=kept)


def _is_known(corpus: Corpus, user: str, overlay: Overlay) -> bool:
    place = corpus.users.lookup(user)
    return overlay.knows(user) if place is None else not corpus.users.is_among(place, overlay.erased)
