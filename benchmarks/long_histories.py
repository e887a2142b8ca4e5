"""How much of a list survives `most_items`. No public history reaches the default, so the limit is lowered."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import whyrec
from benchmarks import common

SOURCES = ("similar_items", "bought_together")
LIMITS = (1000, 500)


def lists(model: whyrec.Model) -> dict[str, set[str]]:
    return {user: set(result.items) for user, result in model.batch(explain="score")}


def rows(data: Path, source: str) -> Iterator[tuple[str, ...]]:
    common.log(f"Fitting {source}")
    whole = whyrec.fit(data, sources=[source])
    exact, lengths = lists(whole), np.diff(whole.engine.corpus.likes().indptr)
    if lengths.max() > whole.settings[source]["most_items"]:
        raise SystemExit("A history passes the default limit, so these lists are not exact.")
    for limit in LIMITS:
        settings = {source: {**whole.settings[source], "most_items": limit}}
        limited = lists(whyrec.fit(data, sources=[source], settings=settings))
        recall = sum(len(items & limited[user]) for user, items in exact.items()) / sum(map(len, exact.values()))
        cut = f"{np.mean(lengths > limit):.1%}", f"{(lengths - limit).clip(0).sum() / lengths.sum():.1%}"
        yield f"`{source}`", f"{limit:,}", *cut, f"{recall:.3f}"


def main() -> None:
    data = common.prepare(common.parser(__doc__).parse_args().sets, "grocery") / "data"
    header = ("source, alone", "`most_items`", "histories cut", "entries left out", "recall of the exact top 10")
    common.print_table(header, [row for source in SOURCES for row in rows(data, source)])


if __name__ == "__main__":
    main()
