"""How much each kind of event and each rating says about liking."""

from dataclasses import dataclass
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
    rating_scale: list[float]  # lowest and highest; empty if nothing is rated

    @property
    def neutral_rating(self) -> float:
        low, high = self.rating_scale
        return low + NEUTRAL_SHARE * (high - low)

    def strength_of(self, ratings: Floats) -> Floats:
        neutral = self.neutral_rating
        strengths: Floats = ((ratings - neutral) / (self.rating_scale[1] - neutral)).clip(-1, 1)
        return strengths


def usual_scale(lowest: float, highest: float) -> list[float]:
    """The common rating scale that holds these ratings."""
    if lowest < 0:
        reach = max(-lowest, highest)
        return [-reach, reach]
    top = next((top for top in (1.0, 5.0, 10.0, 100.0) if highest <= top), highest)
    return [1.0 if top in (5, 10) else 0.0, top]
