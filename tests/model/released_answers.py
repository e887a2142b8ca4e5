"""Questions to the stored models of format 1, and the whole answers that the release which wrote them gave.

To add a question, run `python -m tests.model.released_answers` with that release's `src` on `PYTHONPATH`.
"""

import json
import lzma
from functools import cache
from pathlib import Path

import whyrec

FOLDER = Path(__file__).parent / "formats"
RECORDING = FOLDER / "1-answers.json.xz"
NEEDS = {"technology": "cloud", "country": "DE", "size": "250000"}
WHEN = "2025-12-20T09:00:00"
FEEDBACK = {
    "apps": [
        {"type": "event", "user": "acme", "item": "barcodes", "time": WHEN},
        {"type": "event", "user": "acme", "item": "courses", "kind": "dislike", "time": WHEN},
        {"type": "event", "user": "fresh", "item": "crm", "time": WHEN},
        {"type": "profile", "user": "fresh", "attributes": {"industry": "retail"}, "time": WHEN},
        {"type": "dismissal", "user": "acme", "item": "backup", "time": WHEN},
        {"type": "hiding", "item": "help-desk", "time": WHEN},
        {"type": "form", "item": "novel", "title": "Novel", "attributes": {"category": "sales"}, "time": WHEN},
        {"type": "erasure", "user": "alderby-savings", "time": WHEN},
    ],
    "partners": [
        {"type": "form", "item": "novel", "attributes": {"technology": "cloud", "country": "DE"}, "time": WHEN},
        {"type": "connection", "user": "acme", "item": "bramfell", "step": "requested", "time": WHEN},
        {"type": "connection", "user": "acme", "item": "bramfell", "step": "declined", "time": WHEN},
    ],
    "wholesale": [
        {"type": "event", "user": "fresh", "item": "W-108", "time": WHEN},
        {"type": "hiding", "item": "W-101", "time": WHEN},
    ],
}


def ask(method, *arguments, feedback=False, **fields):
    return {"method": method, "arguments": list(arguments), "fields": fields, "feedback": feedback}


def listed(**fields):
    return ask("recommend", **{"k": 5, "explain": "detailed", **fields})


def each_source(model, **fields):
    return {f"only {name}": listed(rank_by=name, k=3, **fields) for name in stored(model).weights["history"]}


@cache
def stored(name, feedback=False):
    return stored(name).with_feedback(FEEDBACK[name]) if feedback else whyrec.load(FOLDER / f"1-{name}.whyrec")


def apps():
    boosts = [
        {"rule": "boost", "where": {"category": "security"}, "by": 1.5},
        {"rule": "boost", "items": ["help-desk"], "by": -2},
        {"rule": "pin", "items": ["gift-cards"]},
    ]
    return each_source("apps", user="acme") | {
        "user": listed(user="acme", k=10),
        "short": listed(user="alderbrook-grocers", explain="short", k=10),
        "every score": listed(user="alderbrook-stores", explain="score", k=96),
        "nobody": listed(),
        "attributes": listed(attributes={"industry": "banking", "employees": 90}),
        "one item": listed(history=["crm"]),
        "history": listed(history=["crm", "dialer", "payroll", "budgets"], dislikes=["live-chat"]),
        "ratings": listed(ratings={"crm": 5, "inventory": 1, "dashboards": 4}),
        "similar": listed(similar_to="crm"),
        "needs": listed(user="acme", needs={"category": "finance"}),
        "context": listed(user="acme", context={"season": "winter"}),
        "weights": listed(user="acme", weights={"popular": 0, "content": 3, "similar_users": 2, "comes_next": 1.5}),
        "filters": listed(user="acme", where={"list_price": {"at_most": 39}}, exclude=["archive"]),
        "few": listed(user="acme", only=["budgets", "barcodes", "courses"]),
        "boosts and pins": listed(user="acme", rules=boosts),
        "cap": listed(user="acme", k=12, explain="score", rules=[{"rule": "cap", "field": "category", "most": 1}]),
        "threshold": ask("recommend", user="acme", min_score=2, explain="score"),
        "dial": listed(user="acme", diversity=0.5),
        "dial dae": listed(user="acme", diversity=0.3, dial="dae", seed=7),
        "spread": listed(user="acme", spread="category", spread_strength=0.8),
        "worth": listed(user="acme", worth=True),
        "feedback": listed(user="acme", feedback=True),
        "feedback from a newcomer": listed(user="fresh", feedback=True),
        "feedback with a new item": listed(history=["crm"], rank_by="content", k=10, feedback=True),
        "audience": ask("audience", "crm", k=5, explain="detailed"),
        "audience by worth": ask("audience", "budgets", k=5, worth=True, where={"region": "Europe"}),
        "audience after feedback": ask("audience", "dialer", k=5, feedback=True),
        "why": ask("why", "barcodes", user="acme"),
        "why not": ask("why_not", "courses", user="acme", k=3),
        "why not, by a rule": ask("why_not", "courses", user="acme", exclude=["courses"]),
        "compare": ask("compare", "barcodes", "courses", user="acme"),
        "what if": ask("what_if", {"history": ["barcodes"], "weights": {"taste": 2}}, user="acme", k=4),
        "rating": ask("predict_rating", "barcodes", user="acme"),
        "together": ask("together", user="acme", k=3),
        "group": ask("for_group", members=["acme", "alderbrook-grocers"], k=3),
        "bundle": ask("bundle", user="acme", slots=[{"where": {"category": "sales"}}, {"count": 2}], budget=150),
        "sequence": ask("sequence", user="acme", steps=3),
    }


def partners():
    return each_source("partners", user="acme", needs=NEEDS) | {
        "needs": listed(needs=NEEDS, k=10),
        "user": listed(user="acme"),
        "user and needs": listed(user="acme", needs=NEEDS, explain="short"),
        "congestion": listed(user="acme", needs=NEEDS, congestion=0.5),
        "as of": listed(needs=NEEDS, as_of="2025-06-01T00:00:00"),
        "share": listed(user="acme", needs={"technology": "cloud"}, rules=[{"rule": "share", "field": "country"}]),
        "both": listed(user="acme", offer="both"),
        "dial": listed(needs=NEEDS, diversity=0.4),
        "feedback": listed(user="acme", needs=NEEDS, k=10, feedback=True),
        "why": ask("why", "arden", needs=NEEDS),
        "why not": ask("why_not", "dunbeck", needs=NEEDS, k=3),
        "what if": ask("what_if", {"needs": {"country": "US"}}, needs=NEEDS, k=4),
        "win chance": ask("win_chance", "arden", needs=NEEDS),
        "team": ask("team", needs={"technology": ["cloud", "security"], "country": ["DE", "JP"]}),
    }


def wholesale():
    return each_source("wholesale", user="0002") | {
        "new": listed(user="0001", k=10),
        "reorders": listed(user="0001", offer="reorders"),
        "both": listed(user="0003", offer="both", k=10),
        "worth": listed(user="0001", offer="both", worth=True),
        "worth with rules": listed(user="0004", worth=True, rules=[{"rule": "cap", "field": "category", "most": 1}]),
        "basket": listed(history=["W-101", "W-108"]),
        "similar": listed(similar_to="W-108"),
        "dial and spread": listed(user="0005", diversity=0.7, spread="category"),
        "feedback": listed(user="fresh", feedback=True),
        "feedback and reorders": listed(user="0001", offer="both", feedback=True),
        "audience": ask("audience", "W-108", k=8, offer="both", explain="detailed"),
        "audience for reorders": ask("audience", "W-101", k=5, offer="reorders", worth=True),
        "why": ask("why", "W-108", user="0001", offer="both"),
        "why not": ask("why_not", "W-140", user="0002", k=2),
        "what if": ask("what_if", {"without": ["W-108"], "diversity": 0.3}, user="0001", k=4),
    }


def answer(model, question):
    method = getattr(stored(model, question["feedback"]), question["method"])
    return json.loads(json.dumps(method(*question["arguments"], **question["fields"]).to_dict()))


def questions():
    for build in (apps, partners, wholesale):
        model, asked = build.__name__, build()
        top = stored(model).recommend(**asked["why"]["fields"], k=1)[0].item
        asked["counterfactual"] = ask("counterfactual", top, **asked["why"]["fields"], k=3)
        for user in stored(model).users[7::14]:
            asked[f"list of {user}"] = listed(user=user, k=10, explain="short")
        yield from ((model, name, question) for name, question in asked.items())


def record():
    kept = {}
    for model, name, question in questions():
        try:
            kept[f"{model}: {name}"] = {"model": model, "question": question, "answer": answer(model, question)}
        except whyrec.QueryError as error:
            print(f"Left out {model}: {name}. {error}")
    rounded = json.loads(json.dumps(kept), parse_float=lambda text: float(f"{float(text):.7g}"))
    RECORDING.write_bytes(lzma.compress(json.dumps(rounded).encode()))


if __name__ == "__main__":
    record()
