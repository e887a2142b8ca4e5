"""The best items for some slots, within a budget."""

from collections.abc import Sequence

import numpy as np

from whyrec.corpus.entities import Entities
from whyrec.explain.why import unfiltered
from whyrec.packages.bundle_search import BundleSearch, Shelf
from whyrec.packages.limits import Caps, Costs, amount, costs_of, removed
from whyrec.packages.package import STOPPED_EARLY, Package, Part, general_notes, ledgers_of, scored
from whyrec.packages.package_queries import BundleQuery, Slot
from whyrec.ranking.engine import Engine
from whyrec.ranking.policy import policy_for
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.selection import describe, select
from whyrec.rules import Selection
from whyrec.runtime.arrays import Mask
from whyrec.sources.wording import listed

_LARGEST_LOG = 20  # a boost can be of any size


def bundle(engine: Engine, query: BundleQuery) -> Package:
    items, slots = engine.corpus.items, query.slots
    costs, ranking = costs_of(items.attributes, query.cost, query.budget), scored(engine, query)
    policy, notes = policy_for(engine.corpus, ranking.request, engine.rules), general_notes(engine, ranking)
    allowed, caps = unfiltered(ranking), Caps(items.attributes, policy.caps)
    fitting = [_fitting(items, slot, notes) for slot in slots]
    shelves = [Shelf(fits & allowed & ~costs.unknown, slot.count) for slot, fits in zip(slots, fitting, strict=True)]
    for slot, fits, shelf in zip(slots, fitting, shelves, strict=True):
        if (count := np.count_nonzero(shelf.fits)) < slot.count:
            return Package(_too_few(slot, int(count), removed(ranking, fits, costs)), notes=tuple(notes))
    notes += costs.note(np.logical_or.reduce(fitting) & allowed)

    cheap = BundleSearch(shelves, -costs.counted, np.zeros(len(items)), np.inf, caps)
    if cheap.best is None:
        return Package(_unfillable(cheap.proven, caps), notes=tuple(notes), proven=cheap.proven)
    cheapest = [item for own in cheap.best for item in own]
    affordable = cheap.best if costs.counted[cheapest].sum() <= costs.ceiling else None
    # Chances and expected values add up; their logs would favour a bundle of even mediocrity.
    values = np.exp(ranking.scores.clip(max=_LARGEST_LOG)) if ranking.by_chance else ranking.scores.copy()
    values[policy.pins] += sum(slot.count for slot in slots) * np.ptp(values) + 1  # more than any other choice gains
    best = cheap
    if affordable or not cheap.proven:
        best = BundleSearch(shelves, values, costs.counted, costs.ceiling, caps, affordable)
    if best is cheap or best.best is None:
        return over_budget("bundle", items, cheapest, costs, cheap.proven, notes)

    filled = [sorted(own, key=lambda item: (-ranking.scores[item], item)) for own in best.best]
    chosen = [item for own in filled for item in own]
    roles = [_name(slot) for slot in slots for _ in range(slot.count)]
    parts = tuple(
        Part(items.ids[item], why.text, rank, why.value, why, role[0].upper() + role[1:], costs.of(item))
        for rank, (item, why, role) in enumerate(
            zip(chosen, ledgers_of(engine, ranking, chosen), roles, strict=True), 1
        )
    )
    notes += _remarks(items, ranking, chosen, [pin for pin in dict.fromkeys(policy.pins) if allowed[pin]])
    merit = f"scores {ranking.scores[chosen].sum():.2f}"
    if query.worth and ranking.by_chance:
        merit = f"has an expected value of {sum(part.expected_value or 0 for part in parts):,.2f}"
    text = f"This bundle {merit}{costs.spent(chosen)}."
    return Package(text, parts, (*notes, *[STOPPED_EARLY] * (not best.proven)), best.proven)


def over_budget(
    noun: str, items: Entities, cheapest: list[int], costs: Costs, proven: bool, notes: list[str]
) -> Package:
    least = round(float(costs.counted[cheapest].sum()), 9)
    named = listed([f"{items.title(item)} ({amount(costs.counted[item])})" for item in cheapest])
    start = f"No {noun} {'meets' if proven else 'was found that meets'} the budget of {amount(costs.budget or 0)}."
    text = f"{start} The cheapest {'possible' if proven else 'found'} costs {amount(least)}: {named}."
    return Package(text, notes=tuple(notes), proven=proven, cheapest=least)


def _selection(slot: Slot) -> Selection | None:
    return Selection(items=slot.items, where=slot.where) if slot.where or slot.items is not None else None


def _fitting(items: Entities, slot: Slot, notes: list[str]) -> Mask:
    selection = _selection(slot)
    return select(items, selection, notes) if selection else np.ones(len(items), bool)


def _name(slot: Slot) -> str:
    selection = _selection(slot)
    return slot.name or (describe(selection).removeprefix("items with ") if selection else "any item")


def _too_few(slot: Slot, count: int, causes: Sequence[str]) -> str:
    supply = f"only {count:,} can fill it" if count else "no item can fill it"
    text = f"There is no bundle: the slot for {_name(slot)} takes {slot.count}, and {supply}."
    return text + f" Left out: {'; '.join(causes)}." * bool(causes)


def _unfillable(proven: bool, caps: Caps) -> str:
    within = f" and {caps}" if caps.caps else ""
    if not proven:
        return f"No bundle was found with each item used once{within}. Ask for fewer items."
    return f"There is no bundle: the slots cannot all be filled with each item used once{within}."


def _remarks(items: Entities, ranking: Ranking, chosen: list[int], pins: list[int]) -> list[str]:
    remarks = [f"{items.title(pin)} is pinned, but does not fit this bundle." for pin in pins if pin not in chosen]
    if bare := [items.title(item) for item in chosen if not ranking.supported[item]]:
        remarks.append(f"Included only to fill a slot, with no evidence in favour: {listed(bare)}.")
    return remarks
