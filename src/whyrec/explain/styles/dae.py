"""Tell each pick by the DAE models: these features, these items of the history, or its popularity."""

import re

import numpy as np

from whyrec.corpus.attributes import Attributes, spoken
from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.explain.dae_importance import hot_list, of_features, of_history
from whyrec.explain.naming import capital, nameable
from whyrec.explain.styles.telling import part, told
from whyrec.ranking.dae import HOW_TO_TRAIN, NAME, Dae
from whyrec.ranking.engine import Engine
from whyrec.ranking.ledger import TERMS_SHOWN
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints, Mask, largest, row_of
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.block import RequestBlock
from whyrec.sources.trained import TrainedSource
from whyrec.sources.wording import listed, what_you_did

LEAST_LIFT = 0.05  # in log-odds
LEAST_SHARE = 0.25  # of the strongest reason of its kind, for one to join it in the sentence
IN_SENTENCE = 2  # of each kind


def tell(engine: Engine, ranking: Ranking, items: Ints) -> list[Reason]:
    corpus, asker, models = engine.corpus, ranking.request.asker, engine.blend.dials.get(NAME)
    if not isinstance(models, Dae):
        raise QueryError(f"The dae style needs the DAE models, and this model has none. {HOW_TO_TRAIN}")
    if asker.about_item or asker.needs:
        raise QueryError("The dae style reads a history and attributes, not `similar_to` or needs. Leave it out.")

    # A side model can find a pattern in inputs that no source of this request read. That is no reason.
    reads = {line.source.reading(asker) for line in ranking.lines}
    if any(isinstance(line.source, TrainedSource) for line in ranking.lines):
        reads.add("attributes")
    features, by_feature = of_features(models, corpus, asker, items)
    by_feature *= (_widely_held(corpus, asker, features) & bool(reads & {"attributes", "asker"}))[:, None]
    by_feature *= by_feature >= LEAST_LIFT
    by_entry, past = of_history(models, corpus, asker, items), asker.histories
    by_entry *= (nameable(engine)[past.item] & bool(reads & {"history", "asker"}))[:, None]
    # Each item of a long history has a small share, so the bar falls with its length.
    by_entry *= (by_entry * min(len(past.item), models.reach) >= LEAST_LIFT) & (past.item[:, None] != items)
    hot = hot_list(models, corpus)

    count = TERMS_SHOWN.get(ranking.request.query.explain, TERMS_SHOWN["short"])
    return [
        _tell_one(corpus, asker, features, by_feature[:, at], by_entry[:, at], hot.get(item, 0), item, count)
        if any(line.values[item] > 0 for line in ranking.lines)
        else told(NAME, "No evidence is in its favour, so there is no reason to give")
        for at, item in enumerate(items.tolist())
    ]


def _widely_held(corpus: Corpus, asker: RequestBlock, features: Ints) -> Mask:
    """What was learned of a value that one or two others have would tell what they took."""
    holders, absent = corpus.users.attributes.holders, np.append(asker.erased, asker.users)
    crowds = [np.count_nonzero(~np.isin(row_of(holders, feature)[0], absent)) for feature in features]
    return np.array(crowds, int) >= SMALLEST_CROWD


def _tell_one(
    corpus: Corpus,
    asker: RequestBlock,
    features: Ints,
    by_feature: Floats,
    by_entry: Floats,
    hot: int,
    item: int,
    count: int,
) -> Reason:
    known, past, words = corpus.users.attributes, asker.histories, corpus.words
    clauses, parts = [], []
    for at, leads in _strongest(by_feature, count):
        feature = int(features[at])
        clause = _holding(known, feature)
        model = "continuous" if known.field_of(feature) in known.numbers else "features"
        parts.append(part("feature", known.ref(feature), capital(clause), model=model, size=_size(by_feature[at])))
        clauses += [clause] * leads

    titles: dict[str, list[str]] = {}
    for entry, leads in _strongest(by_entry, count):
        own = int(past.item[entry])
        said = what_you_did(corpus, asker, entry, corpus.items.title(own))
        parts.append(part("item", corpus.items.ids[own], said, model="history", size=_size(by_entry[entry])))
        if leads:
            verb = "disliked" if past.strength[entry] < 0 else words.took if past.held[entry] else "looked at"
            titles.setdefault(verb, []).append(corpus.items.title(own))
    clauses += [f"you {verb} {listed(own_titles)}" for verb, own_titles in titles.items()]

    if hot and np.count_nonzero(~np.isin(corpus.takers_of(item), asker.erased)) >= SMALLEST_CROWD:
        parts.append(part("users", None, f"Popular: number {hot:,} in general appeal", model="hot", rank=hot))
        clauses.append(f"this {words.item} is popular")
    if not parts or corpus.sensitive[item]:  # the models never learned about a sensitive item
        return told(NAME, f"No single attribute or {words.item} stands out as the reason, nor does popularity")
    plain = len(clauses) <= 2 and not any(" and " in clause for clause in clauses)
    joined = listed(clauses) if plain or len(clauses) == 1 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"
    return told(NAME, f"Because {joined}", parts)


def _holding(known: Attributes, feature: int) -> str:
    """`your region is USA`, `you have 50 to 200 employees`, `your tools include Conga`."""
    field, value = known.field_of(feature), known.values[feature]
    plural = re.search(r"[^isu]s$", spoken(field)) is not None
    if plural and field in known.numbers:  # "your employees are under 43" would be about their age
        return f"you have {value} {spoken(field)}"
    verbs = {"list": ("includes", "include"), "text": ("mentions", "mention")}.get(known.kinds[field], ("is", "are"))
    return f"your {spoken(field)} {verbs[plural]} {f'“{value}”' if known.kinds[field] == 'text' else value}"


def _strongest(lifts: Floats, count: int) -> list[tuple[int, bool]]:
    """The places of the largest lifts, and whether each belongs in the sentence."""
    order = [at for at in largest(lifts, count).tolist() if lifts[at] > 0]
    return [(at, n < IN_SENTENCE and bool(lifts[at] >= LEAST_SHARE * lifts[order[0]])) for n, at in enumerate(order)]


def _size(lift: float) -> float:
    return round(float(lift), 4)
