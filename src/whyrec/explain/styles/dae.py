"""Explain each pick by the DAE models: these features, these items of the history, or its popularity.

A lift is in log-odds, over what is usual.

A part's `size` is that lift, and its `facts` name its `model`. It needs a fit with `dae`, and takes neither needs nor
`similar_to`.
"""

import math
import re
from collections.abc import Iterator

import numpy as np

from whyrec.corpus.attributes import Attributes, spoken
from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.explain.naming import does
from whyrec.explain.styles.base import Explainer, part
from whyrec.neural import dae
from whyrec.ranking.dae import HOW_TO_TRAIN, NAME, Dae
from whyrec.ranking.ledger import TERMS_SHOWN
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints, largest, row_of
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.block import RequestBlock, Voice
from whyrec.sources.wording import capital, listed, what_you_did

LEAST_LIFT = 0.05
LEAST_SHARE = 0.25  # of the strongest reason of its kind, for one to join it in the sentence
IN_SENTENCE = 2  # of each kind
HOT_SHARE = 0.05


class DaeExplainer(Explainer):
    def prepare(self) -> None:
        corpus, block, lines, items = self.corpus, self.block, self.ranking.lines, self.items
        if not isinstance(models := self.engine.blend.dials.get(NAME), Dae):
            raise QueryError(f"The dae style needs the DAE models, and this model has none. {HOW_TO_TRAIN}")
        if block.about_item or block.needs:
            raise QueryError("The dae style reads a history and attributes, not `similar_to` or needs. Leave it out.")

        # A side model can find a pattern in inputs that no source of this request read. That is no reason.
        reads = {line.source.reading(block) for line in lines}
        reads |= {"attributes" for line in lines if line.source.serves_newcomers}
        self.features, lifts = of_features(models, corpus, block, items)
        # What was learned of a value that one or two others have would tell what they took.
        crowds = np.array([self.counted[row_of(corpus.users.attributes.holders, at)[0]].sum() for at in self.features])
        usable = (crowds >= SMALLEST_CROWD) & bool(reads & {"attributes", "asker"})
        self.by_feature = lifts * usable[:, None] * (lifts >= LEAST_LIFT)

        lifts, own = of_history(models, corpus, block, items), block.histories.item
        usable = self.nameable[own, None] & (own[:, None] != items) & bool(reads & {"history", "asker"})
        # Each item of a long history has a small share, so the bar falls with its length.
        self.by_entry = lifts * usable * (lifts * min(len(own), models.reach) >= LEAST_LIFT)

        self.hot: list[int] = []
        if "hot" in models.models:
            taken = np.flatnonzero(corpus.taker_counts)
            self.hot = taken[largest(models.levels["hot"][taken], math.ceil(HOT_SHARE * len(taken)))].tolist()

    def explain(self, at: int, item: int) -> Reason:
        if not any(line.values[item] > 0 for line in self.ranking.lines):
            return self.reason("No evidence is in its favour, so there is no reason to give")
        corpus, known, past, words = self.corpus, self.corpus.users.attributes, self.block.histories, self.words
        clauses, parts = [], []
        for row, size, leads in self._strongest(self.by_feature[:, at]):
            clause = _holding(known, feature := int(self.features[row]), self.voice)
            model = "continuous" if known.field_of(feature) in known.numbers else "features"
            parts.append(part("feature", known.ref(feature), capital(clause), model=model, size=size))
            clauses += [clause] * leads

        titles: dict[str, list[str]] = {}
        for entry, size, leads in self._strongest(self.by_entry[:, at]):
            title = corpus.items.title(own := int(past.item[entry]))
            did = what_you_did(corpus, self.block, entry, title)
            parts.append(part("item", corpus.items.ids[own], did, model="history", size=size))
            if leads:
                verb = "disliked" if past.strength[entry] < 0 else words.took if past.held[entry] else "looked at"
                titles.setdefault(verb, []).append(title)
        clauses += [f"{self.voice.you} {verb} {listed(own_titles)}" for verb, own_titles in titles.items()]

        if item in self.hot and len(np.setdiff1d(corpus.takers_of(item), self.block.erased, True)) >= SMALLEST_CROWD:
            rank = self.hot.index(item) + 1
            parts.append(part("users", None, f"Popular: number {rank:,} in general appeal", model="hot", rank=rank))
            clauses.append(f"this {words.item} is popular")
        if not parts or corpus.sensitive[item]:  # the models never learned about a sensitive item
            return self.reason(f"No single attribute or {words.item} stands out as the reason, nor does popularity")
        plain = len(clauses) <= 2 and not any(" and " in clause for clause in clauses)
        joined = listed(clauses) if plain or len(clauses) == 1 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"
        return self.reason(f"Because {joined}", parts)

    def _strongest(self, lifts: Floats) -> Iterator[tuple[int, float, bool]]:
        """The largest lifts: each one's index, its size, and whether it belongs in the sentence."""
        for rank, at in enumerate(largest(lifts, TERMS_SHOWN.get(self.query.explain, TERMS_SHOWN["short"])).tolist()):
            if (lift := float(lifts[at])) > 0:
                yield at, round(lift, 4), rank < IN_SENTENCE and bool(lift >= LEAST_SHARE * lifts.max())


def _holding(known: Attributes, feature: int, voice: Voice) -> str:
    """`your region is USA`, `you have 50 to 200 employees`, `your tools include Conga`."""
    field, value = known.field_of(feature), known.values[feature]
    plural = re.search(r"[^isu]s$", spoken(field)) is not None
    if plural and field in known.numbers:  # "your employees are under 43" would be about their age
        return f"{does(voice, 'have')} {value} {spoken(field)}"
    verbs = {"list": ("includes", "include"), "text": ("mentions", "mention")}.get(known.kinds[field], ("is", "are"))
    return f"{voice.your} {spoken(field)} {verbs[plural]} {f'“{value}”' if known.kinds[field] == 'text' else value}"


def of_features(models: Dae, corpus: Corpus, block: RequestBlock, items: Ints) -> tuple[Ints, Floats]:
    """The asker's features, and features × items: how far each lifts an item above its field's other values."""
    known, features = corpus.users.attributes, row_of(block.features, 0)[0]
    lifts = np.zeros((len(features), len(items)))
    seen, columns = models.seen(corpus, block), models.reading(corpus)[1]
    holders = np.diff(known.holders.indptr)
    for name in models.models.keys() & {"features", "continuous"}:
        own = models.models[name]
        (held,), (shares,) = dae.inputs(np, name, own, seen)
        for feature, share in zip(held[shares > 0], shares[shares > 0], strict=True):
            span = known.span(known.field_of(feature))
            choices = dae.vectors(np, own, np.array(span), columns)
            unusual = choices[feature - span.start] - np.average(choices, 0, holders[span] + 1e-9)
            lifts[features == feature] = share * (dae.keys(own)[items] @ unusual)
    return features, lifts


def of_history(models: Dae, corpus: Corpus, block: RequestBlock, items: Ints) -> Floats:
    """Entries of the history × items: how far each lifts an item above what a usual entry would."""
    lifts = np.zeros((len(block.histories.item), len(items)))
    if "history" not in models.models or not len(lifts):
        return lifts
    own = models.models["history"]
    (held,), (shares,) = dae.inputs(np, "history", own, models.seen(corpus, block))
    (entries,), _ = dae.latest_entries(block.histories, len(held))
    usual = (corpus.taker_counts / max(corpus.takers.nnz, 1)).astype(np.float32) @ own["input"]
    unusual = (own["input"][held] - usual) * own["dense"] * own["input"][held].any(axis=1, keepdims=True)
    lifts[entries] = shares[:, None] * (unusual @ own["item"][items].T)
    return lifts
