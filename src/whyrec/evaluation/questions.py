"""Held-out users and deals, as the queries that a caller would send."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from whyrec.corpus.corpus import Corpus
from whyrec.evaluation.settings import EvaluationSettings
from whyrec.evaluation.splitting import Split
from whyrec.query import Query
from whyrec.runtime.arrays import scramble


@dataclass(frozen=True)
class Question:
    query: Query
    items: list[str]  # held out for this asker, known to the model or not
    right: list[bool]  # by item: liked, or won
    ratings: list[float | None]
    asker: str = ""  # what another system's lists call it

    @property
    def answers(self) -> set[str]:
        return {item for item, right in zip(self.items, self.right, strict=True) if right}


def asker_column(split: Split) -> str:
    return "request" if split.name == "deals" else "user"


def sampled_askers(split: Split, settings: EvaluationSettings, having: pl.Expr) -> tuple[pl.DataFrame, int]:
    """A seeded sample of the askers with such an outcome, and how many there are in all."""
    outcomes = split.outcomes.filter(having.any().over("asker"))
    askers = outcomes.sort("asker", "item").group_by("asker", maintain_order=True).all()
    draws = scramble(settings.seed, 1, np.arange(askers.height))[: askers.height]
    chosen = askers[np.sort(np.argsort(draws)[: settings.max_users])]
    name = pl.format("deal{}", "asker") if split.name == "deals" else pl.col("asker")
    return chosen.with_columns(name=name), askers.height


def sample_questions(
    split: Split, corpus: Corpus, settings: EvaluationSettings, having: pl.Expr
) -> tuple[list[Question], int]:
    chosen, eligible = sampled_askers(split, settings, having)
    key = "deal" if split.name == "deals" else "user"
    rows = split.test.filter(pl.col(key).is_in(chosen["asker"].implode()))
    if key == "deal" and "time" in rows.columns:
        # An earlier row's time may precede the cutoff, and a past date silences the baseline and event sources.
        rows = rows.with_columns(pl.col("time").max().over("deal"))
    stated = {row[key]: row for row in rows.group_by(key).agg(pl.all().drop_nulls().first()).to_dicts()}
    questions = [
        Question(
            _query(split, corpus, stated[row["asker"]], settings.k),
            row["item"],
            row["right"],
            row["rating"],
            row["name"],
        )
        for row in chosen.to_dicts()
    ]
    return questions, eligible


def _query(split: Split, corpus: Corpus, row: Mapping[str, Any], k: int) -> Query:
    user = row.get("user")
    place = None if user is None else corpus.users.find(user)
    fields: dict[str, Any] = {"user": None if place is None else user, "k": k, "explain": "score"}
    if split.name == "deals":
        fields |= {"needs": _values(row, corpus.deals.attributes.fields), "as_of": row.get("time")}
    elif place is None or (split.name == "cold" and not len(corpus.users.attributes.of_row(place))):
        # A flat sales file describes a newcomer only on their own rows, even if a link makes their id known.
        fields["attributes"] = _values(row, corpus.users.attributes.fields)
    return Query(**fields)


def _values(row: Mapping[str, Any], fields: Sequence[str]) -> dict[str, Any]:
    return {field: row[field] for field in fields if row.get(field) is not None}
