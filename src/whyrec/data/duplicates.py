"""Names that seem to be one, across the tables: the proposal for an alias table."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from whyrec.data.kinds import names_a_code
from whyrec.data.likenesses import alike, parse_name
from whyrec.data.raw import RawTable
from whyrec.data.schema import name_key
from whyrec.data.table import Table


@dataclass(frozen=True)
class Spelling:
    spelling: str
    rows: int
    difference: str  # from the name: "punctuation", "ending" or "letters"; empty for the name itself


@dataclass(frozen=True)
class Duplicate:
    name: str
    spellings: list[Spelling]  # the name first, then the others from the commonest down


@dataclass(frozen=True)
class Namesakes:
    """Companies with different ids and one name. An alias of the name would not merge them."""

    table: str
    titles: dict[str, str]  # by id


def find_duplicates(tables: Mapping[str, Table], raws: Mapping[str, RawTable]) -> list[Duplicate]:
    pools: dict[str, Counter[str]] = defaultdict(Counter)
    for pool, values in _pooled(tables):
        pools[pool].update(_counts(values))
    listed: set[str] = set()  # a master list, such as a file of products, has the official spelling
    for lookup in (lookup for raw in raws.values() for lookup in raw.looked_up if " + " not in lookup.column):
        if lookup.asked.dtype == pl.String:
            pools[f"lookup {lookup.column}"].update(_counts(pl.concat([lookup.asked, lookup.offered])))
            listed.update(lookup.offered.drop_nulls().unique())
    for key in ("user", "item"):
        listed.update(tables[f"{key}s"].frame[key] if f"{key}s" in tables else ())

    rows: Counter[str] = Counter()
    groups: dict[str, frozenset[str]] = {}
    for pool, counts in pools.items():
        rows |= counts
        # Titles of products and values of attributes often differ by one letter on purpose.
        for found in alike(counts, slips=pool in ("user", "company")):
            group = frozenset(found).union(*(groups.get(spelling, ()) for spelling in found))
            groups |= dict.fromkeys(group, group)
    duplicates = [_described(group, rows, listed) for group in set(groups.values())]
    return sorted(duplicates, key=lambda found: (-sum(each.rows for each in found.spellings), found.name))


def find_namesakes(tables: Mapping[str, Table]) -> list[Namesakes]:
    found = []
    for key in ("user", "item") if "deals" in tables else ("user",):
        if (table := tables.get(f"{key}s")) and "title" in table.frame.columns:
            ids: dict[str, list[str]] = defaultdict(list)
            for id_, title in table.frame.select(key, "title").drop_nulls().sort(key).iter_rows():
                ids[title].append(id_)
            groups = alike({title: len(own) for title, own in ids.items()}, slips=False)
            grouped = {title for group in groups for title in group}
            groups += [[title] for title, own in ids.items() if len(own) > 1 and title not in grouped]
            found += [Namesakes(table.name, {id_: title for title in group for id_ in ids[title]}) for group in groups]
    return found


def _pooled(tables: Mapping[str, Table]) -> Iterator[tuple[str, pl.Series]]:
    """Only values of one sort are compared: the country Jordan is not Jordan Inc."""
    for table in tables.values():
        for role, pool in (("user", "user"), ("contact", "user"), ("item", "item")):
            if role in table.columns:
                yield "company" if "deals" in tables else pool, table.frame[role]
        for column, kind in table.attributes.items():
            if kind in ("category", "list") and not names_a_code(column):
                values = table.frame[column].explode() if kind == "list" else table.frame[column]
                yield f"attribute {name_key(column)}", values.filter(~values.str.contains(r"^\W?\d+\b"))  # no sizes


def _counts(values: pl.Series) -> dict[str, int]:
    counts = values.drop_nulls().alias("spelling").value_counts()
    return dict(counts.filter(pl.col("spelling").str.contains(r"\p{L}")).iter_rows())


def _described(group: frozenset[str], rows: Mapping[str, int], listed: set[str]) -> Duplicate:
    names = {spelling: parsed for spelling in group if (parsed := parse_name(spelling))}
    by_key: Counter[str] = Counter()
    for spelling in names:
        by_key[names[spelling].key] += rows[spelling]
    name = min(
        group, key=lambda s: (s not in listed, names[s].is_continued, -by_key[names[s].key], -rows[s], s.isupper(), s)
    )

    def difference(spelling: str) -> str:
        if name_key(spelling) == name_key(name):
            return "punctuation"
        return "ending" if names[spelling].key == names[name].key else "letters"

    others = sorted(group - {name}, key=lambda spelling: (-rows[spelling], spelling))
    return Duplicate(name, [Spelling(name, rows[name], ""), *(Spelling(s, rows[s], difference(s)) for s in others)])
