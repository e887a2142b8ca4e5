"""How much each kind of event and each rating says about liking."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.resources import files
from typing import Annotated, Self

from pydantic import Field, model_validator

from whyrec.options import Options
from whyrec.runtime.arrays import Floats

_VOCABULARY = tomllib.loads(files("whyrec.corpus").joinpath("kinds.toml").read_text(encoding="utf-8"))
USUAL_KINDS = {
    name: (own["verb"], own["weight"]) for own in _VOCABULARY["kinds"] for name in own.get("names", "").split()
}
ANSWERS = {"requested": 0, "accepted": 1, "declined": -1}
RETURN_KINDS = _VOCABULARY["returns"].split()
UNKNOWN_KIND = ("", 1.0)

# Two fifths up the scale: 2 of 5 stars is a dislike and 3 a faint like.
NEUTRAL_SHARE = 0.4
USUAL_SCALE = [1.0, 5.0]


class SignalSettings(Options):
    """How the events of one user with one item become one strength, from −1 to 1.

    The latest rating, dislike or full-weight event sets it; among glances alone, the strongest. Repeats set the pair's
    intensity: ln(1 + occasions) over that user's average, with quantities in place of occasions if at most 2% of pairs
    recur. A return cancels the user's latest purchases of the item, and one that is returned in part stands.
    """

    kinds: dict[str, Annotated[float, Field(ge=-100, le=100)]] = Field(
        {},
        description="The weight of each kind of event; a negative one is a dislike. An unknown kind weighs 1, or 0.2 "
        "among views and purchases. Weights are divided by the largest in the export, so in a log of "
        "views alone a view counts 1.",
    )
    rating_scale: tuple[float, float] | None = Field(
        None,
        description="The lowest and highest rating. By default the first of 0–1, 1–5, 1–10 and 0–100 that holds the "
        "bulk of them; one off the scale then counts as not rated. The neutral point is two fifths up, so "
        "one to five stars give strengths of −0.67, −0.25, 0.17, 0.58 and 1.",
    )

    @model_validator(mode="after")
    def _scale_rises(self) -> Self:
        if self.rating_scale and self.rating_scale[0] >= self.rating_scale[1]:
            raise ValueError("Give rating_scale as [lowest, highest].")
        return self


def kind_name(kind: str) -> str:
    return "_".join(kind.lower().replace("-", " ").split())


def usual_kind(kind: str) -> tuple[str, float] | None:
    """Its verb and its weight, if its name or one of its words is known."""
    if kind in USUAL_KINDS or kind in RETURN_KINDS:
        return USUAL_KINDS.get(kind, UNKNOWN_KIND)
    plain = "_".join(re.findall("[a-z]+", unicodedata.normalize("NFKD", kind[:100]).encode("ascii", "ignore").decode()))
    for own in _VOCABULARY["kinds"]:
        words = "|".join(own.get("words", "").replace("*", "[a-z]*").split())
        if words and re.search(f"_(?:{words})_", f"_{plain}_"):
            return own["verb"], own["weight"]
    return None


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
        usual = [usual_kind(kind) or UNKNOWN_KIND for kind in new]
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
