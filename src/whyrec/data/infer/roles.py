"""Give each role of a table its column, or say why that cannot be done."""

import json
import math
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from whyrec.data.columns import find_column, stated_columns
from whyrec.data.config import TableConfig
from whyrec.data.infer.evidence import OWN_NAME, SURE, Taken, is_line_total, numbers_lines, score
from whyrec.data.infer.profile import Column, profile
from whyrec.data.raw import RawTable
from whyrec.data.sales import unsold_rows
from whyrec.data.schema import EVIDENCE, SALE_TESTS, TABLES, name_key
from whyrec.data.vocabulary import name_score

LEAST = 2.0  # a column that scores less is only suggested
_TIE = 0.55
# Each role's tests may rest on the roles before it.
_ORDER = """won item user contact basket deal time kind price quantity refunded strength rating value amount review
title item_title user_title email private sensitive tag feature sentiment currency status taken cancelled"""


@dataclass
class Roles:
    """One way to read a table."""

    table: str
    raw: RawTable
    profile: dict[str, Column]
    columns: dict[str, tuple[str, ...]]
    taken: dict[str, Column] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    line_ids: list[str] = field(default_factory=list)  # columns that only number the rows
    texts: list[str] = field(default_factory=list)  # parts of an id that also describe their rows
    problem: str | None = None

    @property
    def is_of_baskets(self) -> bool:
        """Whether each basket stands in for a customer."""
        return "basket" in self.taken and self.taken["basket"] is self.taken.get("user")

    def give(self, role: str, column: Column, value: float) -> None:
        self.columns[role], self.taken[role], self.scores[role] = (column.name,), column, value

    def free(self) -> list[Column]:
        used = {name for names in self.columns.values() for name in names}
        return [column for name, column in sorted(self.profile.items()) if name not in used]


def match_roles(
    table: str,
    raw: RawTable,
    section: TableConfig,
    known: Taken = MappingProxyType({}),
    columns: dict[str, Column] | None = None,
) -> Roles:
    """What the section states stands. `known` has the columns of the events or deals, which other tables join."""
    roles = Roles(table, raw, columns or profile(raw), stated_columns(table, raw, section))
    for role, stated in roles.columns.items():
        if stated:
            roles.taken[role], roles.scores[role] = roles.profile[stated[0]], OWN_NAME
    names = "partners" if table == "items" and "won" in known else table
    unread = {*raw.labels, *(find_column(name, raw, f"{table}.ignore") for name in section.ignore)}

    for role in (role for role in _ORDER.split() if role in TABLES[table].roles and role not in roles.columns):
        offered = [column for column in roles.free() if column.name not in unread]
        scores = {column: score(names, role, column, roles.taken) for column in offered}
        scores = {column: value for column, value in scores.items() if value >= _needed(role, column, section)}
        if role in known and role != "won" and role in TABLES[table].required:
            scores = {column: _joining(column, value, known[role]) for column, value in scores.items()}
        elif table in EVIDENCE and role in ("user", "item"):
            _weigh_rivals(roles, role, scores)
        _choose(roles, role, scores)
        if role == "item" and table in EVIDENCE:
            _prefer_code(roles, list(scores))
    if table == "deals":
        _complete_deals(roles)
    elif not section.columns.keys() & {"price", "amount"} and is_line_total(roles.taken):
        roles.give("amount", roles.taken.pop("price"), roles.scores.pop("price"))
        del roles.columns["price"]
    for role in TABLES[table].required:
        if role not in roles.columns and not roles.problem:
            _last_resort(roles, role, [column for column in roles.free() if column.name not in unread])
    return roles


def _needed(role: str, column: Column, section: TableConfig) -> float:
    """The score that it takes to overrule what the section says of this column."""

    def is_in(names: Iterable[str]) -> bool:
        return name_key(column.name) in map(name_key, names)

    if role in (*SALE_TESTS, "currency"):  # `init` lists these as attributes while all their rows agree
        return math.inf if is_in(rule.column for rule in section.filters) else 0.0
    if is_in(section.attributes):
        return SURE if role in ("user_title", "item_title") else math.inf
    return SURE * is_in([*(section.only or ()), *getattr(section, "keep_columns", ())])


def _joining(column: Column, value: float, theirs: Column) -> float:
    """Counts and other numbers meet numeric ids by chance, so a number needs a name too."""
    if name_key(column.name) == name_key(theirs.name):
        value = max(value, OWN_NAME - 1)
    if value < LEAST and (column.numbers or not column.is_unique):
        return value
    return value + 5 * (theirs.found_in(column) > 0.1)


def _weigh_rivals(roles: Roles, role: str, scores: dict[Column, float]) -> None:
    """The best-named column may number the lines, or say only what sort of customer or product it is."""
    group_role = "basket" if roles.table == "events" else "deal"
    groups = {
        c: (named, len(c.counts))
        for c in roles.profile.values()
        if (named := name_score(roles.table, group_role, c.name))
    }
    group = max(groups, key=groups.__getitem__, default=None)
    # Under whatever name, any other number of a table of bids may be that of the tender.
    numbered = [c for c in roles.profile.values() if roles.table == "deals" and "id" in c.meanings and not group]
    for column in [column for column, value in scores.items() if value >= LEAST]:
        rivals = [other for other, value in scores.items() if value > 4.5 and other is not column]
        recurring = [other for other in rivals if not other.is_unique]
        may_be_line = role == "item" and column.meanings & {"id", "item"} and not column.meanings & {"product", "sku"}
        has_own = may_be_line and recurring and len(column.counts) >= 5 and column.is_unique
        if has_own or (role == "item" and any(numbers_lines(column, own) for own in (group, *numbered))):
            scores[column] = 0.0
            roles.line_ids += [column.name] * (roles.table == "events")
        elif len(column.counts) <= 5 and any(
            len(other.counts) >= max(3 * len(column.counts), 8) for other in recurring
        ):
            scores[column] *= 0.4
        elif role == "user" and group and not group.determines(column) and any(map(group.determines, rivals)):
            scores[column] *= 0.4  # an order has one buyer


def _choose(roles: Roles, role: str, scores: Mapping[Column, float]) -> None:
    ranked = sorted(
        (column for column in scores if scores[column] >= LEAST), key=lambda c: (-scores[c], -len(c.counts))
    )
    if not ranked:
        return
    best = ranked[0]
    roles.give(role, best, scores[best])
    if role in SALE_TESTS:
        roles.columns[role] = tuple(column.name for column in ranked)
        if role != "taken":
            _question_unsold(roles, role)
    elif roles.table in EVIDENCE and (role in ("user", "item") or (role == "time" and scores[best] < 3)):
        # A code and its name, or a product and its variant, are one reading.
        tied = [other for other in ranked[1:] if scores[best] - scores[other] < _TIE]
        if apart := [
            other for other in tied if role == "time" or not (best.determines(other) or other.determines(best))
        ]:
            roles.problem = roles.problem or _doubt(roles, role, [best, *apart])


def _prefer_code(roles: Roles, offered: list[Column]) -> None:
    """A licence names a firm better than its many spellings, and a bare `No.` a product better than its description."""
    name = roles.taken.get("item")
    if name and not name.is_unique and not name.meanings & {"id", "sku", "asin"}:
        for code in offered:
            if name_score(roles.table, "code", code.name) > 8 and not code.whole.has_nulls() and code.goes_with(name):
                roles.give("item", code, roles.scores["item"])
                roles.give("title" if roles.table == "events" else "item_title", name, SURE)


def _question_unsold(roles: Roles, role: str) -> None:
    """A library's loans are all returned, and most subscriptions end by being cancelled."""
    for column in (roles.profile[name] for name in roles.columns[role]):
        if len(column.cells) >= 20 and 2 * unsold_rows(role, column.cells).sum() > len(column.cells):
            roles.problem = roles.problem or (
                f"In {roles.raw.origin}, {_described(column)} says that most rows are no sale. To leave those out, "
                f"pass {_flag(roles, role, column.name)}; to count every row, {_flag(roles, role, '')}"
            )


def _complete_deals(roles: Roles) -> None:
    """A list of awards has only winners, lot by lot."""
    said = frozenset().union(*(column.meanings for column in roles.profile.values()))
    if "won" not in roles.columns and said & {"award", "winner"} and not said & {"rank", "bidder"}:
        roles.columns["won"], roles.scores["won"] = (), SURE
        titles = [
            column for column in roles.free() if {"deal", "contract"} & column.meanings and "title" in column.meanings
        ]
        if titles and "deal" not in roles.columns:
            roles.columns["deal"] = (titles[0].name, *roles.columns.get("user", ()))
            roles.texts = [titles[0].name]


def _last_resort(roles: Roles, role: str, free: list[Column]) -> None:
    """No name is usual for a required role. Unknown names may still have the values of an id."""
    likely = [
        column
        for column in free
        if column.is_unknown and column.counts and not column.has_dates and not any(n % 1 for n in column.numbers)
    ]
    likely.sort(key=lambda column: ("id" not in column.meanings, -len(column.counts)))
    is_lone = roles.table == "events" and len(roles.taken.keys() & {"user", "item"}) == 1 and roles.raw.has_header
    basket = roles.taken.get("basket")
    if is_lone and role == "user" and basket:
        buyers = [
            column for column in likely if 5 < len(column.counts) < len(basket.counts) and basket.determines(column)
        ]
        roles.give("user", basket, SURE - 3)
        roles.problem = _doubt(roles, role, [*buyers, basket]) if buyers else None
        time = roles.taken.get("time")
        if time and roles.scores["basket"] > 5 and not basket.determines(time.days):  # tills count from 1 each day
            roles.columns["user"] = roles.columns["basket"] = (basket.name, time.name)
    elif is_lone and likely and (len(free) == 1 or [c for c in likely if "id" in c.meanings] == likely[:1]):
        roles.give(role, likely[0], LEAST + 1)
    else:
        roles.problem = _missing(roles, role, likely if role in ("user", "item") else [])


def _flag(roles: Roles, role: str, name: str) -> str:
    if roles.raw.origin == "frame":
        return f"columns={ {f'{roles.table}.' * (roles.table not in EVIDENCE) + role: name or []} }"
    return f"--column {shlex.quote(f'{roles.table}.' * (roles.table not in EVIDENCE) + f'{role}={name}')}"


def _described(column: Column) -> str:
    values = ", ".join(map(repr, column.shown()))
    return (
        f"{column.name[:40]!r} ({column.whole.drop_nulls().n_unique():,} values{f', such as {values}' * bool(values)})"
    )


def _doubt(roles: Roles, role: str, rivals: list[Column]) -> str:
    readings = [
        f"{_described(column)}{', each as a customer of its own' * (column is roles.taken.get('basket'))}: "
        f"{_flag(roles, role, column.name)}"
        for column in rivals[:3]
    ]
    return f"In {roles.raw.origin}, more than one column could be the {role}. Say which. {'; or '.join(readings)}"


def _missing(roles: Roles, role: str, likely: list[Column]) -> str:
    table, names = roles.table, list(roles.profile)
    listed = ", ".join(repr(name[:40]) for name in names[:20]) + ", ..." * (len(names) > 20)
    guess = likely[0].name if likely else "NAME"
    return (
        f"The {table} table ({roles.raw.origin}) has no column for {role!r}; its columns are {listed}. "
        + f"It could be {' or '.join(map(_described, likely[:3]))}. " * bool(likely)
        + f"Name it with {_flag(roles, role, guess)}, or set columns.{role} = {json.dumps(guess, ensure_ascii=False)} "
        + f"under [{table}] in whyrec.toml."
        + f" If it holds no {table}, set file = [] there." * (table not in EVIDENCE and roles.raw.origin != "frame")
        + ' If the file has no header, name its columns there, as in column_order = ["user", "item", "rating"].'
        * (not roles.raw.has_header)
    )
