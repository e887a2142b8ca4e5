"""Every question that a model answers, about a drawn user, as the library, the service and the command line take it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, get_args

import numpy as np

import whyrec
from whyrec.corpus.replay import replay
from whyrec.query import Style

PLAIN = "a plain list"
_COMMANDS = {"for_group": "group", "predict_rating": "predict"}  # the others are the method's name, with hyphens
_OPTIONS = {"k": "-k", "needs": "--need", "weights": "--weight", "items": "--item"}


@dataclass(frozen=True)
class Ask:
    method: str
    fields: dict[str, Any]
    leading: dict[str, Any] = field(default_factory=dict)  # what the method takes before its keywords
    options: list[str] | None = None  # the command's, where they do not follow from the fields
    success: str = ""  # for a search, the key of the answer that says whether it got there

    @property
    def command(self) -> str:
        return _COMMANDS.get(self.method, self.method.replace("_", "-"))

    def words(self) -> list[str]:
        return [*self.leading.values(), *options_of(self.fields)] if self.options is None else self.options


def options_of(fields: dict[str, Any]) -> list[str]:
    words = []
    for name, given in fields.items():
        option = _OPTIONS.get(name, "--" + name.replace("_", "-"))
        values = [f"{key}={value}" for key, value in given.items()] if isinstance(given, dict) else given
        for value in values if isinstance(values, list) else [values]:
            words += [option] if value is True else [option, str(value)]
    return words


def draws(model: whyrec.Model, count: int) -> Iterator[dict[str, Ask]]:
    """Where there are deals, each question also states the needs of a recent one."""
    corpus, dice = model.engine.corpus, np.random.default_rng(0)
    users = [
        corpus.users.ids[at] for at in dice.permutation(np.flatnonzero(np.diff(corpus.histories.starts)))[: count + 2]
    ]
    deals = replay(corpus, len(corpus.deals) // 2, count) if len(corpus.deals) else []
    for at in range(count):
        who: dict[str, Any] = {"user": users[at % len(users)]} if users else {}
        if deals:
            who["needs"] = {name: ";".join(values) for name, values in deals[at % len(deals)].need.stated.items()}
        ranked = model.recommend(**who, k=50, explain="score")
        if len(ranked) > 10:
            listed, missing = ranked[dice.integers(10)].item, ranked[dice.integers(10, len(ranked))].item
            yield _lists(model, who, ranked) | _questions(who, listed, missing) | _packages(model, who, ranked, users)


def _lists(model: whyrec.Model, who: dict[str, Any], ranked: whyrec.Result) -> dict[str, Ask]:
    corpus, top = model.engine.corpus, ranked.items[0]
    steered: dict[str, dict[str, Any]] = {
        PLAIN: {},
        "scores alone": {"explain": "score"},
        "detailed ledgers": {"explain": "detailed"},
        "a list of 100": {"k": 100},
        "`min_score`": {"min_score": ranked[len(ranked) // 2].score},
        "`weights`": {"weights": dict.fromkeys(list(model.engine.sources)[:2], 2)},
        "`exclude`": {"exclude": ranked.items[:5]},
        "`rerank`": {"rerank": ranked.items[::2]},
        "`diversity`": {"diversity": 0.5},
        "`congestion`": {"congestion": 0.5},
        "`context`": {"context": {"weekday": "Monday"}},
        "reorders": {"offer": "reorders"},
        "`worth`, with reorders": {"worth": True, "offer": "both"},
        **{f"style `{style}`": {"style": style} for style in get_args(Style)},
    }
    if len(corpus.deals):
        steered["`as_of`"] = {"as_of": datetime.fromtimestamp(np.median(corpus.deals.time), UTC).date().isoformat()}
    asks = {"a newcomer": Ask("recommend", {}), "`similar_to`": Ask("recommend", {"similar_to": top})}
    asks["a stated history"] = Ask("recommend", {"history": ranked.items[:3]})
    attributes = corpus.items.attributes
    for name in [name for name, kind in attributes.kinds.items() if kind in ("category", "list")][:1]:
        steered["`spread`"] = {"spread": name}
        steered["`where`"] = {"where": {name: attributes.values[attributes.span(name)[0]]}}
        capped = who | {"rules": [{"rule": "cap", "field": name, "most": 1}]}
        asks["a cap"] = Ask("recommend", capped, options=[*options_of(who), "--cap", f"{name}=1"])
    return {name: Ask("recommend", who | fields) for name, fields in steered.items()} | asks


def _without_needs(who: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in who.items() if name != "needs"}


def _questions(who: dict[str, Any], listed: str, missing: str) -> dict[str, Ask]:
    return {
        "`why`": Ask("why", who, {"item": missing}),
        "`why-not`, with a remedy": Ask("why_not", who, {"item": missing}, success="remedies"),
        "`compare`": Ask("compare", who, {"a": listed, "b": missing}),
        "`what-if`": Ask("what_if", who, {"changes": {"history": [missing]}}, [*options_of(who), "--with", missing]),
        "`counterfactual`, proven": Ask("counterfactual", who, {"item": listed}, success="proven"),
        "`predict`": Ask("predict_rating", _without_needs(who), {"item": missing}),
        "`ask-about`": Ask("ask_about", {}),
        "`win-chance`": Ask("win_chance", who, {"item": listed}),
        "`audience` of 10": Ask("audience", {}, {"item": listed}),
        "`audience` of 50": Ask("audience", {"k": 50}, {"item": listed}),
    }


def _packages(model: whyrec.Model, who: dict[str, Any], ranked: whyrec.Result, users: list[str]) -> dict[str, Ask]:
    members = list(dict.fromkeys([who.get("user", ""), *users]))[:3]
    try:  # so that the budget always binds
        budget = {"budget": round(0.6 * (model.bundle(**who, slots=[{"count": 5}], budget=1e12).cost or 0), 2)}
    except whyrec.QueryError:
        budget = {}
    slots = [*options_of(who | budget), "--slot", "5"]
    return {
        "`bundle` of 5, proven": Ask("bundle", who | budget | {"slots": [{"count": 5}]}, {}, slots, "proven"),
        "`team`, proven": Ask("team", who, success="proven"),
        "`sequence` of 5": Ask("sequence", who),
        "`together`": Ask("together", _without_needs(who)),
        "`group` of 3": Ask("for_group", {"members": members}, options=members),
        "`leaders`": Ask("leaders", {"items": ranked.items[:1]}),
    }
