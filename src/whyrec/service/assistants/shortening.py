"""The routes' answers, cut down to what an assistant needs: the pooled reasons, and no ledger by source."""

from collections.abc import Iterable, Mapping
from math import isfinite
from typing import Any

from whyrec.drawing import printable
from whyrec.service.catalogue import Json

LONGEST_TEXT = 1000
VALUES = 8  # of a field
ROWS = 5  # behind a reason, or of what a customer buys
PITCHES = 3  # in a brief
_OF_A_PITCH = ("purpose", "replaces", "quantity", "price", "chance", "expected_value", "reason", "outcome")
_FIGURES = ("win_chance", "chance", "chance_days", "expected_value")
_VERBATIM = ("user", "item", "changes", "understood")  # they go back into a later call


def tidy(value: Any) -> Any:
    """Without empty parts, spare digits, control codes, or a text so long that it would crowd out the rest."""
    if isinstance(value, Mapping):
        kept = ((name, own if name in _VERBATIM else tidy(own)) for name, own in value.items())
        return {
            name: own for name, own in kept if own not in (None, "", [], {}) or name in ("picks", "found", "customers")
        }
    if isinstance(value, list | tuple):
        return [tidy(own) for own in value]
    if isinstance(value, float):
        return round(value, 2 if abs(value) >= 1 else 4) if isfinite(value) else None
    if isinstance(value, str):
        return printable(value if len(value) <= LONGEST_TEXT else f"{value[:LONGEST_TEXT]}…")
    return value.isoformat() if hasattr(value, "isoformat") else value


def only(record: Mapping[str, Any], names: Iterable[str]) -> Json:
    return {name: record[name] for name in names if name in record}


def named(record: Mapping[str, Any], key: str = "item") -> Json:
    """An id, and its title if that says more."""
    title = record.get("title")
    return {key: record[key], "title": None if title == record[key] else title}


def card(record: Json, key: str) -> Json:
    attributes = {name: own[0] if len(own) == 1 else own[:VALUES] for name, own in record["attributes"].items()}
    return named(record, key) | {"attributes": attributes}


def _pick(pick: Json) -> Json:
    return {"rank": pick["rank"], **named(pick), **only(pick["why"].get("facts", {}), _FIGURES)}


def picks(answer: Json) -> Json:
    def each(name: str) -> list[Json]:
        return [_pick(pick) | {"reason": pick["reason"]} for pick in answer.get(name, ())]

    rules = [action["text"] for action in answer["actions"]]
    return {
        "picks": each("picks"),
        "newcomers": each("newcomers"),
        "understood": answer.get("understood"),
        "notes": [*answer["notes"], *rules],
    }


def _rows(evidence: Json | None) -> Json:
    if not evidence:
        return {}
    rows = [row["text"] for row in evidence["rows"]]
    return {"latest_rows": rows[:ROWS], "more_rows": len(rows[ROWS:]) + evidence["more"] or None}


def why(answer: Json) -> Json:
    (pick,) = answer["picks"]
    reasons = [only(entry, ("text", "value")) | _rows(entry.get("evidence")) for entry in pick["reasons"]]
    return _pick(pick) | {"score": pick["score"], "reasons": reasons, "notes": answer["notes"]}


def why_not(answer: Json) -> Json:
    remedies = [only(remedy, ("text", "changes")) for remedy in answer["remedies"]]
    return named(answer) | only(answer, ("rank", "cause", "text")) | {"remedies": remedies, "notes": answer["notes"]}


def what_if(answer: Json) -> Json:
    reasons = {pick["item"]: pick["reason"] for pick in answer["after"]["picks"]}
    moves = [
        named(move)
        | {"rank": move["after"], "change": move["text"]}
        | {"reason": reasons.get(move["item"]) if move["shift"] == "enters" else None}
        for move in answer["moves"]
    ]
    return {"text": answer["text"], "moves": moves, "notes": answer["notes"]}


def profile(answer: Json) -> Json:
    def texts(counts: Iterable[Json]) -> list[str]:
        return [count["text"] for count in counts]

    return {
        **named(answer),
        **only(answer, ("text", "form")),
        "deals_by": {name: texts(counts) for name, counts in answer["fields"].items()},
        "sizes": {name: size["text"] for name, size in answer["sizes"].items()},
        **{name: texts(answer[name]) for name in ("trend", "rivals", "teams_with", "works_for")},
        "notes": answer["notes"],
    }


def _pitch(row: Json) -> Json:
    return named(row) | only(row, _OF_A_PITCH)


def calls(answer: Json, chance_days: int) -> Json:
    """The columns before `rank` are about the customer."""
    opening, customers = answer["columns"][: answer["columns"].index("rank")], dict[str, Json]()
    for row in answer["rows"]:
        customers.setdefault(row["user"], only(row, opening) | {"offer": []})["offer"].append(_pitch(row))
    until = next((row.get("data_until") for row in answer["rows"]), None)
    about = {"chance_days": chance_days or None, "data_until": until, "notes": answer["notes"]}
    return {"customers": list(customers.values()), **about}


def accounts(answer: Json) -> Json:
    customers = [only(row, (name for name in row if name not in ("why", "data_until"))) for row in answer["accounts"]]
    until = next((row["data_until"] for row in answer["accounts"]), None)
    return {"customers": customers, "days": answer["days"], "data_until": until, "notes": answer["notes"]}


def brief(page: Json) -> Json:
    def products(name: str) -> list[Json]:
        return [only(row, ("title", "orders", "rhythm", "last", *["spend"] * page["priced"])) for row in page[name]]

    return {
        **page["account"],
        **only(page, ("days", "chance_days")),
        "buys": products("bought")[:ROWS],
        "dropped": products("dropped"),
        "offer": [_pitch(row) for row in page["pitches"][:PITCHES]],
        "notes": page["notes"],
    }


def overview(about: Json) -> Json:
    def field(own: Json) -> Json:
        if own["kind"] in ("number", "text"):
            return {"kind": own["kind"]}
        return {"values": own["values"][:VALUES], "more": len(range(VALUES, own["total"])) or None}

    words = about["words"]
    return {
        "users": {"called": words["users"], "count": about["users"]},
        "items": {"called": words["items"], "count": about["items"]},
        "deals": about["deals"] or None,
        **only(about, ("period", "rating_scale")),
        "event_kinds": about["kinds"],
        "fields": {of: {own["name"]: field(own) for own in fields} for of, fields in about["fields"].items()},
        "needs": about["needs"] if about["two_sided"] else None,
        "sources": list(dict.fromkeys(name for weights in about["weights"].values() for name in weights)),
    }
