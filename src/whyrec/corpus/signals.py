"""How much each kind of event and each rating says about liking."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, model_validator

from whyrec.options import Options
from whyrec.runtime.arrays import Floats

# Verb, weight and spellings. A weight under 1 is a glance: it is evidence, but the item is not yet had.
_USUAL_KINDS = [
    ("were shown", 0.0, "impression shown"),
    ("viewed", 0.2, "view viewed pageview page_view view_item visit visited browse"),
    ("clicked", 0.3, "click clicked"),
    ("put in the basket", 0.5, "cart addtocart add_to_cart add_to_basket basket"),
    ("saved", 0.5, "wishlist save saved bookmark"),
    ("tried", 0.5, "trial try demo"),
    ("asked to connect with", 0.5, "requested"),
    ("were turned down by", 0.0, "declined"),
    ("worked with", 1.0, "accepted"),
    ("bought", 1.0, "purchase purchased buy bought order ordered sale transaction"),
    ("installed", 1.0, "install installed"),
    ("liked", 1.0, "like liked favourite favorite"),
    ("played", 1.0, "play played listen"),
    ("watched", 1.0, "watch watched"),
    ("disliked", -1.0, "dislike disliked"),
    ("dismissed", -0.5, "dismiss dismissed hide"),
    ("removed", -0.5, "uninstall uninstalled unsubscribe churn"),
    ("took out of the basket", 0.0, "remove_from_cart"),
]
USUAL_KINDS = {name: (verb, weight) for verb, weight, names in _USUAL_KINDS for name in names.split()}
ANSWERS = {"requested": 0, "accepted": 1, "declined": -1}
RETURN_KINDS = ["return", "returned", "refund", "refunded", "cancel", "cancelled", "canceled", "cancellation"]

# Two fifths up the scale: 2 of 5 stars is a dislike and 3 a faint like.
NEUTRAL_SHARE = 0.4
USUAL_SCALE = [1.0, 5.0]


class SignalSettings(Options):
    kinds: dict[str, Annotated[float, Field(ge=-100, le=100)]] = Field(
        {}, description="The weight of each kind of event; a negative one is a dislike."
    )
    rating_scale: tuple[float, float] | None = Field(None, description="The lowest and highest rating.")

    @model_validator(mode="after")
    def _scale_rises(self) -> Self:
        if self.rating_scale and self.rating_scale[0] >= self.rating_scale[1]:
            raise ValueError("Give rating_scale as [lowest, highest].")
        return self


def kind_name(kind: str) -> str:
    return "_".join(kind.lower().replace("-", " ").split())


@dataclass(frozen=True)
class Signals:
    """Kind 0 is an event with no kind."""

    kinds: list[str]
    verbs: list[str]
    weights: list[float]
    rating_scale: list[float]  # lowest and highest; empty if next to nothing is rated
    others: dict[str, float] = field(default_factory=dict)  # weights of kinds that only feedback has, if not as usual

    def including(self, kinds: Iterable[str]) -> "Signals":
        """With these kinds after its own."""
        new = [kind for kind in kinds if kind not in self.kinds]
        usual = [USUAL_KINDS.get(kind, ("", 1.0)) for kind in new]
        weights = [self.others.get(kind, weight) for kind, (_, weight) in zip(new, usual, strict=True)]
        verbs = [verb for verb, _ in usual]
        return replace(self, kinds=self.kinds + new, verbs=self.verbs + verbs, weights=self.weights + weights)

    @cached_property
    def widest(self) -> "Signals":
        """With every kind that feedback may have. An asker's history has places in this one."""
        return self.including([*USUAL_KINDS, *RETURN_KINDS])

    @property
    def scale(self) -> list[float]:
        """The scale on which any rating is read."""
        return self.rating_scale or USUAL_SCALE

    @property
    def neutral_rating(self) -> float:
        low, high = self.scale
        return low + NEUTRAL_SHARE * (high - low)

    def strength_of(self, ratings: Floats) -> Floats:
        neutral = self.neutral_rating
        strengths: Floats = ((ratings - neutral) / (self.scale[1] - neutral)).clip(-1, 1)
        return strengths
