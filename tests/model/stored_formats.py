"""Small generated models, kept as files of each released format, with what they answered when written.

When a new `archive.FORMAT` is released, add its files with `python -m tests.model.stored_formats`.
"""

import json
from pathlib import Path

import whyrec
from whyrec import sample
from whyrec.storage.archive import FORMAT

FOLDER = Path(__file__).parent / "formats"
NEEDS = {"technology": "cloud", "country": "DE", "size": "250000"}
REQUESTS = {
    "apps": [{"user": "acme"}, {"history": "crm", "diversity": 0.5}, {"user": "acme", "diversity": 0.3, "dial": "dae"}],
    "partners": [{"needs": NEEDS}, {"user": "acme", "needs": NEEDS, "congestion": 0.5}],
    "wholesale": [{"offer": "reorders"}, {"offer": "both", "worth": True}],
}
SETTINGS = {
    "apps": {
        "sources": ["default", "relevance", "logistic", "wide_and_deep", "din", "chains", "walks"],
        "dae": "blend",
        "rules": [{"rule": "cap", "field": "category", "most": 4}],
    },
    "wholesale": {"chance_days": 30},
}


def answers(model, requests):
    return [{pick.item: pick.score for pick in model.recommend(**request, k=5)} for request in requests]


def write():
    tables = sample.marketplace(accounts=150)
    for name, requests in REQUESTS.items():
        path = FOLDER / f"{FORMAT}-{name}.whyrec"
        if path.exists():
            raise SystemExit(f"{path} stands for files that users have stored, so it is never written again.")
        model = whyrec.fit(**tables[name], **SETTINGS.get(name, {}))
        requests = [{"user": model.users[0], **request} if name == "wholesale" else request for request in requests]
        model.save(path)
        kept = {"users": len(model.users), "items": len(model.items), "weights": model.weights, "requests": requests}
        path.with_suffix(".json").write_text(json.dumps(kept | {"answers": answers(model, requests)}) + "\n")


if __name__ == "__main__":
    write()
