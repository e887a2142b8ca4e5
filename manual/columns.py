"""The tables, the column names that the reader knows, and the kinds of event."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from manual.markup import codes, prose, table
from whyrec.data.schema import ROLES, TABLES
from whyrec.training.config import Config


def page() -> Iterator[str]:
    roles, words = _toml("whyrec.data.vocabulary", "roles"), _toml("whyrec.data.vocabulary", "words")
    yield "# Tables and columns"
    yield (
        "A header is read word by word, in any order, case or [language](#words). The names below run from sure to "
        "doubtful, and `a|b` is either word. A column's values can overrule its name."
    )
    for name, schema in TABLES.items():
        yield f"## {name}"
        yield prose(Config.model_fields[name].description) + " Other columns are attributes." * schema.has_attributes
        rows = []
        for role in schema.roles:
            scores = {usual: score for usual, score in roles[name].get(role, {}).items() if usual != "beside"}
            usual = codes(sorted(scores, key=scores.__getitem__, reverse=True))
            rows.append([f"`{role}`" + " (required)" * (role in schema.required), prose(ROLES.get(role)), usual])
        yield table(["column", "holds", "usual names"], rows)
    yield "## Words"
    yield table(["word in the names above", "also written"], ([f"`{one}`", own] for one, own in words.items()))
    yield "## Kinds of event"
    yield "A kind is known by its name, or else by a word in it; `*` is any letters. `signals.kinds` changes a weight."
    kinds = _toml("whyrec.corpus", "kinds")
    rows = [
        [f"{own['weight']:g}", *(codes(own.get(key, "").split()) for key in ("names", "words"))]
        for own in kinds["kinds"]
    ]
    yield table(["weight", "names", "words"], [*rows, ["a return", codes(kinds["returns"].split()), ""]])


def _toml(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads(files(package).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
