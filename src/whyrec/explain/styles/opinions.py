"""Reasons to choose and to avoid an item, from what its reviewers say of its features."""

import numpy as np

from whyrec.errors import QueryError
from whyrec.explain.styles.telling import part, told
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.runtime.arrays import Ints, Mask
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.opinions import Opinions, standing
from whyrec.sources.pros_and_cons import ProsAndCons
from whyrec.sources.wording import listed

STYLE = "opinions"
SHOWN = {"score": 3, "short": 3, "detailed": 10}  # pros, and as many cons
NAMED = 2  # of each, in the sentence


def tell(engine: Engine, ranking: Ranking, items: Ints) -> list[Reason]:
    source, request = engine.sources.get(Opinions.name), ranking.request
    if not isinstance(source, Opinions):
        cause = engine.unfitted.get(Opinions.name, "it was not fitted")
        raise QueryError(f"The opinions style reads the source opinions, which this model lacks: {cause}. Fit again.")
    if request.asker.in_the_past:
        raise QueryError("The opinions style reads reviews, which `as_of` cannot wind back. Leave one of them out.")
    table = source.pros_and_cons(request.asker.erased, request.hidden)
    mentioned = source.mentions(request.asker)[0] > 0
    return [_word(source, table, table.of(item), mentioned, SHOWN[request.query.explain]) for item in items]


def _word(source: Opinions, table: ProsAndCons, entries: Ints, mentioned: Mask, most: int) -> Reason:
    if not len(entries):
        crowd = source.corpus.words.count_users(SMALLEST_CROWD)
        return told(
            STYLE, f"Too few reviews to compare: no feature was judged by {crowd}, here and in two alternatives"
        )
    strength, compelling = table.strength, table.compelling
    # Compelling ones first; then those that the asker has written about; then the strongest.
    keys = (
        -table.people[entries],
        -np.abs(strength[entries]),
        ~mentioned[table.feature[entries]],
        ~compelling[entries],
    )
    entries = entries[np.lexsort(keys)]
    pros, cons = entries[strength[entries] > 0], entries[strength[entries] < 0]
    if not len(pros) and not len(cons):
        return told(STYLE, "Reviews set this neither above nor below its alternatives")

    sentences, parts = [], []
    for verb, side, chosen in (("choose", "pro", pros[:most]), ("avoid", "con", cons[:most])):
        names = [source.features[feature] for feature in table.feature[chosen[:NAMED]]]
        phrases = [f"{name} ({standing(strength[at])} alternatives)" for name, at in zip(names, chosen, strict=False)]
        if phrases:
            sentences.append(f"{'Reasons' if len(phrases) > 1 else 'A reason'} to {verb}: {listed(phrases)}")
        for at in chosen.tolist():
            said, yours = source.verdict(table, at), bool(mentioned[table.feature[at]])
            label = f"Compelling {side}" if compelling[at] else side.capitalize()
            text = f"{label}: {source.features[table.feature[at]]}, {source.figures(table, at)}"
            text += "; you have written about it" * yours
            marks = {"size": round(float(strength[at]), 4), "compelling": int(compelling[at]), "mentioned": int(yours)}
            parts.append(part("feature", said.ref, text, side=side, **said.facts, **marks))
    return told(
        STYLE,
        ". ".join(sentences),
        parts,
        pros=len(pros),
        cons=len(cons),
        strength=round(float(strength[entries].sum()), 4),
        compelling_strength=round(float(strength[entries] @ compelling[entries]), 4),
    )
