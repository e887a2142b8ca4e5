"""Changes of one need that may suit a partner."""

import numpy as np

from whyrec.corpus.attributes import Attributes, plain
from whyrec.corpus.corpus import Corpus
from whyrec.explain.changes import Changes
from whyrec.ranking.resolve import Request
from whyrec.runtime.arrays import Ints

MOST_TRIED = 8


def stated_needs(request: Request) -> list[tuple[str, str]]:
    return list(dict.fromkeys((name, value) for name, values in request.query.needs.items() for value in values))


def need_changes(corpus: Corpus, request: Request, item: int) -> tuple[list[Changes], list[Changes]]:
    """Those that drop a stated need, and those that ask for what the partner wins most or offers."""
    if not request.asker.needs:
        return [], []
    needs, deals, forms = request.query.needs, corpus.deals, corpus.items.attributes
    dropped = [Changes(without_needs={name: (value,)}) for name, value in stated_needs(request)]

    pursued = deals.rows_of(item, request.asker.needs[0].visible)
    wins = pursued[deals.won[pursued]]
    strengths = [(field, _usual(deals.attributes, field, wins)) for field in deals.attributes.fields]
    strengths += [
        (field, value)
        for field in forms.fields
        if field != "title" and forms.kinds[field] in ("category", "list")
        for value in forms.exact(item, field)[:2]
    ]
    names = {plain(name): name for name in needs}
    new = dict.fromkeys((names.get(plain(field), field), value) for field, value in strengths if value)
    # A change to what was asked for comes before a need that the request never spoke of.
    ordered = sorted(new, key=lambda pair: pair[0] not in needs)
    asked = [Changes(needs={name: (value,)}) for name, value in ordered if needs.get(name) != (value,)]
    return dropped[:MOST_TRIED], asked[:MOST_TRIED]


def _usual(attributes: Attributes, field: str, wins: Ints) -> str:
    """The value that most marks these deals out; of a number, a round figure near their median."""
    if not len(wins) or attributes.kinds[field] == "text":
        return ""
    if field in attributes.numbers:
        numbers = attributes.numbers[field][wins]
        numbers = numbers[~np.isnan(numbers)]
        return f"{float(f'{np.median(numbers):.2g}'):.15g}" if len(numbers) else ""
    span = attributes.span(field)
    own = np.bincount(attributes.of_rows(wins)[1], minlength=span.stop)[span.start : span.stop]
    overall = np.diff(attributes.holders.indptr)[span.start : span.stop]
    return attributes.values[span[int((own**2 / (overall + 1)).argmax())]] if own.any() else ""
