"""Experiments: the groups, and who falls in which."""

from collections.abc import Mapping
from math import isclose
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from whyrec.errors import ConfigError, suggestion
from whyrec.feedback import digest_of
from whyrec.options import Options, Text, parse
from whyrec.query import Query

CONTROL, TREATED = "control", "treated"
USUAL_CONTROL = 0.1
# What a variant may change: how a list is ranked and told, but not who asks or what they may be offered.
RANKING_FIELDS = ("weights", "rank_by", "diversity", "dial", "seed", "spread", "spread_strength", "worth", "congestion")
_VARIANT_FIELDS = (*RANKING_FIELDS, "offer", "k", "min_score", "rules", "explain", "style", "voice")


def _plain_name(name: str) -> str:
    if not 0 < len(name) <= 60 or not name[0].isalnum() or not all(c.isalnum() or c in " ._-" for c in name):
        raise ValueError(f"{name!r:.70} will not do as a name. Use up to 60 letters, digits and dashes.")
    return name


Name = Annotated[Text, AfterValidator(_plain_name)]
Share = Annotated[float, Field(gt=0, lt=1)]


def group_of(user: str, experiment: str, shares: Mapping[str, float]) -> str:
    """The same on every machine and in every week. The name is the salt, so another experiment draws afresh."""
    draw = int(digest_of(user, f"experiment {experiment}")[:13], 16) / 16**13
    for group in sorted(shares, key=lambda group: (group != CONTROL, group)):
        if (draw := draw - shares[group]) < 0:
            break
    return group


def held_back(control: float) -> dict[str, float]:
    """The shares of a call list's two groups."""
    return {CONTROL: control, TREATED: round(1 - control, 12)}


class HoldbackQuery(Options):
    experiment: Name | None = Field(None, description="Hold a control group back, under this name.")
    control: Share | None = Field(None, description="The share to hold back; by default as before, or a tenth.")
    assignments: Path | None = Field(
        None,
        description="The experiment's table; by default beside the list. It has `user`, `group`, `time`, `item`, "
        "`purpose`, `owner`, `experiment` and `planned_share`, for each pitch that was or would have been "
        "made.",
    )

    @model_validator(mode="after")
    def _has_its_name(self) -> Self:
        if self.experiment is None and (self.control or self.assignments):
            raise ValueError("A control group belongs to an experiment. Name it, as in --experiment spring.")
        return self


class Variant(Options):
    """With only a share, it is the model as it is."""

    share: Share = Field(
        description="The share of users who get it. The shares add up to 1, and cannot change once someone is assigned."
    )
    query: dict[str, Any] = Field(
        {},
        description="Fields of a query, which replace the request's own. They are those that steer the ranking, and "
        "`offer`, `k`, `min_score`, `explain`, `style` and `voice`. Its `rules` are added.",
    )
    model: Path | None = Field(None, description="Another model's file, relative to the config.")
    best_sellers: bool = Field(False, description="List what most people took, whoever asks.")

    @model_validator(mode="after")
    def _is_a_query(self) -> Self:
        for name in self.query:
            if name not in _VARIANT_FIELDS:
                raise ValueError(f"A variant's query cannot set {name!r}. {suggestion(name, _VARIANT_FIELDS)}")
            if self.best_sellers and name in RANKING_FIELDS:
                raise ValueError(f"Best sellers have their own order. Leave out `{name}` or `best_sellers`.")
        try:
            parse(Query, self.query, ConfigError)
        except ConfigError as error:
            raise ValueError(f"query.{error}") from None
        return self


class Experiment(Options):
    """A fit does not use it. The variants apply to `/v1/recommend` with a `user`, and to questions about that list.

    The header `Whyrec-Group` gives the group, and a user's first list is their assignment. If a variant cannot answer a
    request, the user gets the usual answer with a note, and still counts in that group.
    """

    name: Name = Field(description="Decides the draw, so a new experiment needs a new one.")
    variants: dict[Name, Variant] = Field(description="By group, what its users get. One is named control.")

    @model_validator(mode="after")
    def _splits_everyone(self) -> Self:
        if CONTROL not in self.variants or len(self.variants) < 2:
            raise ValueError(f"Give two or more variants, and name the baseline {CONTROL}.")
        if not isclose(total := sum(self.shares.values()), 1, abs_tol=0.011):  # thirds may be written 0.33
            raise ValueError(f"The variants' shares add up to {total:g}. Make them add up to 1.")
        return self

    @property
    def shares(self) -> dict[str, float]:
        return {group: variant.share for group, variant in self.variants.items()}

    @property
    def planned(self) -> dict[str, float]:
        """The shares, scaled to add up to 1."""
        return {group: round(share / sum(self.shares.values()), 12) for group, share in self.shares.items()}
