"""The best items for some slots, within a budget."""

import numpy as np

from whyrec.packages.bundle_search import BundleSearch, Shelf
from whyrec.packages.package import Package
from whyrec.packages.package_queries import BundleQuery, Slot
from whyrec.packages.packer import Packer
from whyrec.ranking.engine import Engine
from whyrec.ranking.selection import describe, select
from whyrec.rules import Selection
from whyrec.runtime.arrays import Mask
from whyrec.sources.wording import capital, listed

_LARGEST_LOG = 20  # a boost can be of any size


def bundle(engine: Engine, query: BundleQuery) -> Package:
    packer = Packer(engine, query, query.cost, query.budget)
    items, ranking, caps = packer.items, packer.ranking, packer.caps
    slots = [_slot(packer, slot) for slot in query.slots]
    shelves = [Shelf(fits & packer.allowed & ~packer.unpriced, count) for _, fits, count in slots]
    for (name, fits, count), shelf in zip(slots, shelves, strict=True):
        if (left := np.count_nonzero(shelf.fits)) < count:
            supply, causes = f"only {left:,}" if left else "no item", packer.removed(fits)
            text = f"There is no bundle: the slot for {name} takes {count}, and {supply} can fill it."
            return packer.none(text + f" Left out: {causes}." * bool(causes))
    packer.note_unpriced(np.any([fits for _, fits, _ in slots], axis=0))
    roles = [capital(name) for name, _, count in slots for _ in range(count)]

    cheap = BundleSearch(shelves, -packer.costs, np.zeros(len(items)), np.inf, caps)
    if cheap.best is None:
        within = "with each item used once" + (f" and {caps}" if caps.caps else "")
        if not cheap.proven:
            return packer.none(f"No bundle was found {within}. Ask for fewer items.", proven=False)
        return packer.none(f"There is no bundle: the slots cannot all be filled {within}.")
    cheapest = [item for own in cheap.best for item in own]
    affordable = cheap.best if packer.affords(cheapest) else None
    if not affordable and cheap.proven:
        return packer.over_budget("bundle", cheapest, proven=True)
    # Chances and expected values add up; their logs would favour a bundle of even mediocrity.
    values = np.exp(ranking.scores.clip(max=_LARGEST_LOG)) if ranking.by_chance else ranking.scores.copy()
    values[packer.pins] += len(roles) * np.ptp(values) + 1  # more than any other choice gains
    search = BundleSearch(shelves, values, packer.costs, packer.ceiling, caps, affordable)
    if search.best is None:
        return packer.over_budget("bundle", cheapest, cheap.proven)

    chosen = [item for own in search.best for item in packer.best_first(own)]
    parts, passed_over = packer.parts(chosen, roles), [pin for pin in packer.pins if pin not in chosen]
    packer.notes += [f"{items.title(pin)} is pinned, but does not fit this bundle." for pin in passed_over]
    if bare := [items.title(item) for item in chosen if not ranking.supported[item]]:
        packer.notes.append(f"Included only to fill a slot, with no evidence in favour: {listed(bare)}.")
    merit = f"scores {ranking.scores[chosen].sum():.2f}"
    if query.worth and ranking.by_chance:
        merit = f"has an expected value of {sum(part.expected_value or 0 for part in parts):,.2f}"
    return packer.found(f"This bundle {merit}", chosen, parts, search.proven)


def _slot(packer: Packer, slot: Slot) -> tuple[str, Mask, int]:
    """Its name, the items that fit it, and how many it takes."""
    if not slot.where and slot.items is None:
        return slot.name or "any item", np.ones(len(packer.items), bool), slot.count
    selection = Selection(items=slot.items, where=slot.where)
    name = slot.name or describe(selection).removeprefix("items with ")
    return name, select(packer.engine.corpus, selection, packer.notes), slot.count
