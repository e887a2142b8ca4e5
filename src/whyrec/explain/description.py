"""A global account of a model: its weights, its strongest item links, and a decision tree that mimics it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import get_args

import numpy as np

from whyrec.drawing import bar
from whyrec.errors import QueryError
from whyrec.explain.answer import Answer
from whyrec.explain.clues import Clues
from whyrec.explain.mimic import FEWEST_ASKERS, Tree, mimic_of
from whyrec.explain.naming import nameable
from whyrec.query import Query
from whyrec.ranking.blend import Situation
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import largest
from whyrec.sources.wording import listed
from whyrec.tabular import Cells

LINKS = 10
ITEMS_TRIED = 100
_WHOSE = {
    "history": "users with a history",
    "short": "users with a short history",
    "newcomer": "newcomers",
    "request": "requests",
    "reorder": "reorders",
}


@dataclass(frozen=True)
class Link:
    item: str
    leads_to: str
    score: float  # of `leads_to`, among the items like `item`
    both: int  # how many took the two
    of: int  # how many took `item`
    text: str


@dataclass(frozen=True, repr=False)
class Description(Answer):
    weights: Mapping[str, Mapping[str, float]]  # by situation, then by source
    links: list[Link]
    trees: list[Tree]
    notes: list[str]

    def sections(self) -> Iterator[tuple[str, list[str]]]:
        """Headings, each with its lines."""
        for situation, weights in self.weights.items():
            if used := sorted((name for name in weights if weights[name]), key=lambda name: -weights[name]):
                rows = [f"{bar(weights[name], weights[used[0]])} {weights[name]:4.2f}  {name}" for name in used]
                yield f"Weights for {_WHOSE[situation]}", rows
        if self.links:
            yield "Strongest links", [f"{link.score:4.2f}  {link.text}" for link in self.links]
        for tree in self.trees:
            yield f"What reaches the top {tree.k} for {_WHOSE[tree.situation]} (approximate)", list(_drawn(tree))

    def _cells(self) -> Cells:
        return weight_cells(self.weights)

    def _drawn(self) -> str:
        """Its bars and trees line up only in a fixed font."""
        return f"<pre>{escape(repr(self))}</pre>"

    def rows(self) -> list[str]:
        return [line for title, own in self.sections() for line in (title, *(f"  {line}" for line in own))]


def weight_cells(weights: Mapping[str, Mapping[str, float]]) -> Cells:
    """A row for each source, and a column for each situation."""
    sources = dict.fromkeys(name for own in weights.values() for name in own)
    rows = [[name, *(own.get(name, 0.0) for own in weights.values())] for name in sources]
    return Cells({"source": str, **dict.fromkeys(weights, float)}, rows)


def describe(engine: Engine, weights: Mapping[str, Mapping[str, float]]) -> Description:
    corpus, trees, notes = engine.corpus, [], []
    present = {"history": len(corpus.histories.item), "request": corpus.two_sided or len(corpus.deals)}
    for situation in filter(present.get, get_args(Situation)):
        if mimic := mimic_of(engine, situation):
            trees.append(mimic.tree)
        else:
            notes.append(f"There is no tree for {_WHOSE[situation]}: it needs at least {FEWEST_ASKERS} with a list.")
    if remotes := engine.remotes:
        notes.append(f"The links and trees leave out {listed(remotes)}, so that no one's data is sent.")
    if factors := [f"{name} by {factor:g}" for name, factor in engine.factors.items() if factor != 1]:
        notes.append(f"The config multiplies the weight of {listed(factors)}.")
    return Description(weights, _links(engine, remotes), trees, notes)


def _links(engine: Engine, remotes: list[str]) -> list[Link]:
    """From each of the most taken items, to what the model finds most like it."""
    items, words, clues, allowed = engine.corpus.items, engine.corpus.words, Clues(engine), nameable(engine)
    found: dict[frozenset[int], Link] = {}
    for item in largest(clues.counts * allowed, ITEMS_TRIED).tolist():
        if not allowed[item] or not clues.counts[item]:
            break
        try:
            ranking = engine.rank(Query(similar_to=items.ids[item], k=3, weights=dict.fromkeys(remotes, 0.0)))
        except QueryError:
            continue
        evidence = sum((line.values for line in ranking.lines), np.zeros(len(items)))
        count = int(clues.counts[item])
        for other, both in zip(ranking.listed.tolist(), clues.both(np.array([item]), ranking.listed)[0], strict=True):
            pair, score = frozenset((item, other)), round(float(evidence[other]), 4)
            if both and allowed[other] and score > (found[pair].score if pair in found else 0):
                text = f"{items.title(item)} leads to {items.title(other)}: "
                text += f"{both:,.0f} of its {words.count_users(count)} {words.took} both"
                found[pair] = Link(items.ids[item], items.ids[other], score, int(both), count, text)
    return sorted(found.values(), key=lambda link: -link.score)[:LINKS]


def _drawn(tree: Tree) -> Iterator[str]:
    for leaf in sorted(tree.leaves, key=lambda leaf: -leaf.listed):
        first, *rest = leaf.conditions or ["nothing else is known"]
        yield f"{bar(leaf.listed, 1)} {leaf.listed:4.0%}  if {first}"
        yield from (f"{'':17}and {condition}" for condition in rest)
    yield "Each share says how many such items were listed, in a sample of as many passed over as listed."
    yield (
        f"Fitted on {tree.fitted_on:,} lists. On {tree.tested_on:,} others it agrees with the model "
        f"{tree.agreement:.0%} of the time; always giving the commoner answer, {tree.baseline:.0%}."
    )
