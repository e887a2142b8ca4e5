"""The calibrated chance that a customer takes an item within a period, and what that would be worth."""

from dataclasses import dataclass, field

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse

LEAST_SLOPE = 0.2  # of a curve, so that more evidence always means a greater chance


@dataclass(frozen=True)
class LogisticModel:
    """A logistic model. Its terms are 0 for the average customer and item, and a rising curve corrects their sum."""

    base: float
    sources: dict[str, float]  # the slope on each one's scaled score
    activity: Floats  # the slopes on the columns of `chance_inputs.activity`, and last a constant
    niche: Floats  # how those slopes change with each unit of the item's rarity
    sales: Floats
    habit: Floats
    knots: Floats  # sums of terms, rising
    levels: Floats  # the log-odds found at each knot

    def log_chance(self, sums: Floats) -> Floats:
        beyond = np.minimum(sums - self.knots[0], 0) + LEAST_SLOPE * np.maximum(sums - self.knots[-1], 0)
        logs: Floats = -np.logaddexp(0, -np.interp(sums, self.knots, self.levels) - beyond)
        return logs


def term(inputs: Floats, slopes: Floats) -> Floats:
    values: Floats = np.einsum("ri,i->r", inputs, slopes[:-1]) + slopes[-1]
    return values


@dataclass(frozen=True)
class Chances:
    days: int = 0  # the period; 0 if there are no chances
    new: LogisticModel | None = None
    again: LogisticModel | None = None  # for an item that the customer has; None if too few are taken again
    lack: str = "a newer fit. Fit the model again"  # without chances, completes "needs"
    item_values: Floats = field(default_factory=lambda: np.zeros(0))  # ln of a typical line; NaN without a price
    item_sizes: Floats = field(default_factory=lambda: np.zeros(0))  # ln of that line's quantity; empty in an old model
    price_field: str = ""  # of the items; a form that states it changes the item's value
    prices_paid: bool = True  # some items have no price of their own, and go by what their buyers paid

    @property
    def slopes(self) -> dict[str, float]:
        """The sources' weights in the chance of a new item."""
        return self.new.sources if self.new else {}


@dataclass(frozen=True)
class Customers:
    """What the fit keeps of each user, so that one item can be scored for all of them at once."""

    sizes: Floats = field(default_factory=lambda: np.zeros(0))  # ln of their lines' values over everyone's
    factors: dict[str, Floats] = field(default_factory=dict)  # by source, what `Scale.standard` gives each
    tastes: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    own_sizes: "Sparse | None" = None  # users × items: their own usual line over the typical one

    def size_of(self, users: Ints, items: Ints, again: Mask) -> Floats:
        """By pair, ln of the customer's line over the typical one. `again` marks the pairs with a purchase."""
        ratios, users = self.own_ratios(users, items, again), np.broadcast_to(users, len(again))
        sizes: Floats = np.log(ratios, out=np.where(users >= 0, self.sizes[users], 0.0), where=ratios > 0)
        return sizes

    def own_ratios(self, users: Ints, items: Ints, again: Mask) -> Floats:
        """By pair, the customer's own usual line over the typical one; 0 if the fit knew of none."""
        users, items = (np.broadcast_to(side, len(again)) for side in (users, items))
        ratios, own = np.zeros(len(again)), np.flatnonzero(again & (users >= 0))
        if len(own) and self.own_sizes is not None:
            ratios[own] = self.own_sizes[users[own], items[own]]
        return ratios
