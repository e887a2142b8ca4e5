"""Tell each pick by what happens to its score when pieces of the request are left out."""

from dataclasses import replace
from functools import partial

import numpy as np

from whyrec.errors import QueryError
from whyrec.explain.naming import nameable
from whyrec.explain.pieces import Pieces
from whyrec.explain.styles.telling import part, told
from whyrec.explain.surrogate import Surrogate, lime
from whyrec.ranking.engine import Engine
from whyrec.ranking.ledger import TERMS_SHOWN
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.runtime.arrays import Ints, largest, row_of
from whyrec.sources.wording import listed

SAMPLES = 1000
ENTRIES_SCORED = 250_000  # over all variants, so a very long history gets fewer
FEWEST_SAMPLES = 400
SLOW_SAMPLES = 100  # where each variant costs a call to a remote, or a whole ranking
SAMPLES_PER_ITEM = 4
MOST_FOR_TABLE = 8  # with so few pieces, the kernel for sets would see little but the request itself
LEAST_WEIGHT = 0.005


def tell(engine: Engine, ranking: Ranking, items: Ints) -> list[Reason]:
    request, pieces = ranking.request, _pieces(engine, ranking)
    # A known user with nothing on record must not stop a batch.
    if request.asker.about_item or not (len(pieces) or request.query.user or request.query.attributes):
        raise QueryError("The lime style needs a history, attributes or needs to vary. Give one, or leave it out.")
    if not len(pieces) or not len(items):
        return [told("lime", "Nothing that can be named in this request bears on the score") for _ in items]

    slow = bool(pieces.remotes or pieces.needs) and 2 ** len(pieces) > SLOW_SAMPLES
    affordable = ENTRIES_SCORED // max(len(request.asker.histories.item), 1)
    samples = SLOW_SAMPLES if slow else min(SAMPLES, max(affordable, FEWEST_SAMPLES))
    room = max(samples // SAMPLES_PER_ITEM - len(pieces.fields) - len(pieces.needs), 0)
    latest = pieces.entries[largest(request.asker.histories.last[pieces.entries], max(room, 1))]
    varied = replace(pieces, entries=np.sort(latest))
    scorer = partial(varied.scores, items=items)
    found = lime(
        scorer, len(varied), shape="table" if len(varied) <= MOST_FOR_TABLE else "set", samples=samples, most=None
    )
    if not found:
        names = listed(pieces.remotes)
        return [told("lime", f"Too few variants of this request were answered by {names} to tell") for _ in items]
    scope = f", among your latest {engine.corpus.words.count_items(len(latest))}" * (len(varied) < len(pieces))
    return [_tell_one(varied, surrogate, scope) for surrogate in found]


def _pieces(engine: Engine, ranking: Ranking) -> Pieces:
    asker, known = ranking.request.asker, engine.corpus.users.attributes
    reading = {line.source.reads for line in ranking.lines}
    reading |= {"attributes" for line in ranking.lines if line.source.serves_newcomers}
    entries = np.flatnonzero(nameable(engine)[asker.histories.item] & bool(reading & {"history", "asker", "request"}))
    fields = {known.field_of(feature) for feature in row_of(asker.features, 0)[0]}
    if "request" in reading:  # a remote may know values that the model does not
        fields |= {known.field(name, "users") for name, values in asker.stated_attributes.items() if values}
    elif not reading & {"attributes", "asker"}:
        fields = set()
    stated = asker.needs[0].stated if asker.needs else {}
    needs = tuple((name, value) for name in sorted(stated) for value in dict.fromkeys(stated[name]))
    return Pieces(engine, ranking, entries, tuple(sorted(fields)), needs)


def _tell_one(pieces: Pieces, surrogate: Surrogate, scope: str) -> Reason:
    weights = surrogate.weights * (np.abs(surrogate.weights) >= np.maximum(LEAST_WEIGHT, 2 * surrogate.errors))
    count = TERMS_SHOWN.get(pieces.ranking.request.query.explain, TERMS_SHOWN["short"])
    lifting = [at for at in largest(weights, 2).tolist() if weights[at] > 0]
    others = [at for at in largest(np.abs(weights), count).tolist() if weights[at] and at not in lifting]
    if not lifting and not others:
        return told("lime", f"No one piece of this request clearly moves the score{scope}")
    parts = []
    for piece in sorted([*lifting, *others][:count], key=lambda at: -weights[at]):
        said, size = pieces.say(piece)[1], round(float(weights[piece]), 4)
        text = f"{said.text}: {'adds' if size > 0 else 'takes off'} about {abs(size):.2f}"
        parts.append(part("item" if piece < len(pieces.entries) else "feature", said.ref, text, size=size))
    names = listed([pieces.say(piece)[0] for piece in lifting or others[:2]])
    text = (
        f"{'Lifted' if lifting else 'Held back'} most by {names}{scope}; "
        f"a linear model explains {max(surrogate.fit, 0):.0%} of how the score varies"
    )
    return told("lime", text, parts, r_squared=round(surrogate.fit, 4), pieces=len(pieces))
