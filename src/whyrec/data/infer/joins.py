"""Find the other files that a table's keys lead to."""

from collections.abc import Iterable, Iterator
from typing import Any

from whyrec.data.infer.places import Place, in_series
from whyrec.data.infer.profile import MOST, Column
from whyrec.data.infer.roles import Roles
from whyrec.data.schema import name_key
from whyrec.data.vocabulary import UNKNOWN, meanings, name_score

Link = tuple[Place, Column, Column]  # the other table, our key and its own


def is_same_key(ours: Column, theirs: Column, place: Place) -> bool:
    """`order_id` meets `Order no`, and the `id` of orders.csv. Numbers alone would meet by chance."""
    noun = ours.meanings - {"id", "n"}
    if name_key(ours.name) == name_key(theirs.name):
        return bool(noun)
    if theirs.meanings == {"id"}:
        stem = name_key(ours.name).removesuffix("id").removesuffix("y")
        return bool(noun) and (
            noun - {UNKNOWN} == noun <= meanings(place.name) or name_key(place.name).startswith(stem)
        )
    return bool(noun) and noun == theirs.meanings - {"id", "n"} and not noun & {UNKNOWN, "other"}


def parents(roles: Roles, places: list[Place]) -> list[Link]:
    """The table of the orders or deals whose lines these are, and any that only lists returned orders."""
    keys = [column for column in roles.profile.values() if _named(column, "basket", "deal") > 6]
    heads, lists = [], []
    for place, ours, theirs in _links(keys, in_series(places) if keys else []):
        others = [column for column in place.profile.values() if column is not theirs]
        if others and all(_named(column, "cancelled") for column in others) and theirs.found_in(ours) >= MOST:
            lists.append((place, ours, theirs))
        elif theirs.is_unique and ours.found_in(theirs) >= 0.5 and all(_named(column, "item") < 8 for column in others):
            wanted = [role for role in ("user", "time", "status", "won") if roles.scores.get(role, 0) < 8]
            gains = sum(any(_named(column, role) > 6 for column in others) for role in wanted)
            heads += [(gains, len(others), (place, ours, theirs))] * bool(gains or roles.table == "deals")
    return [head[2] for head in sorted(heads, key=lambda head: head[:2])[-1:]] + lists


def identities(roles: Roles, places: list[Place]) -> list[Link]:
    """Some shops number a customer anew in each order, and keep the lasting id in another table."""
    user = roles.taken.get("user")
    links = (
        details([user], places) if user and "basket" in roles.taken and user.determines(roles.taken["basket"]) else []
    )
    return [link for link in links if any({"unique", "id"} < own.meanings for own in link[0].profile.values())][:1]


def details(columns: Iterable[Column], places: Iterable[Place]) -> list[Link]:
    """Tables that say more of an attribute's values, as stores.csv does of `store_id`."""
    found: dict[Place, Link] = {}
    for place, ours, theirs in _links([column for column in columns if _named(column, "basket", "deal") <= 6], places):
        is_key = "id" in ours.meanings or not (ours.numbers or ours.has_dates)
        is_listed = "id" in theirs.meanings or theirs is next(iter(place.profile.values()))
        if is_key and is_listed and len(place.profile) > 1 and theirs.is_unique and ours.found_in(theirs) >= 0.5:
            found.setdefault(place, (place, ours, theirs))
    return list(found.values())


def _links(columns: list[Column], places: Iterable[Place]) -> Iterator[Link]:
    for place in places:
        for ours in columns:
            yield from ((place, ours, theirs) for theirs in place.profile.values() if is_same_key(ours, theirs, place))


def _named(column: Column, *roles: str) -> float:
    return max(name_score("deals" if role in ("deal", "won") else "events", role, column.name) for role in roles)


def as_settings(links: list[Link], roles: Roles) -> dict[str, Any]:
    """Lookups, and maps for the keys that differ from the other table's only in spaces and case."""
    lookups, maps = [], dict[str, dict[str, str]]()
    for place, ours, theirs in links:
        had = {name_key(name) for name, column in roles.profile.items() if not _named(column, "status")}
        bring = [name for name in place.profile if name != theirs.name and name_key(name) not in had]
        lookup = {**place.settings, "on": {ours.name: theirs.name}, "bring": bring}
        if bring:
            lookups.append(lookup | {"repeated": "commonest"} if theirs.whole.is_duplicated().any() else lookup)
        listed = {name_key(key): key for key in theirs.counts} if "id" not in ours.meanings else {}
        slips = {
            key: listed[name_key(key)] for key in ours.counts if key not in theirs.counts and name_key(key) in listed
        }
        maps |= {ours.name: slips} if slips and len(listed) == len(theirs.whole) else {}
    return {"lookups": lookups} | ({"maps": maps} if maps else {}) if lookups else {}


def why_not(roles: Roles, ids: Column) -> str | None:
    """Why a file that is named like the users or the items plainly holds something else."""
    key = roles.taken.get(roles.table.removesuffix("s"))
    if "private" in roles.taken or (key and ids.found_in(key)):
        return None
    lacks = f"it has none of the ids under {ids.name!r}"
    if orders := [name for name, column in roles.profile.items() if _named(column, "basket", "deal") >= 8]:
        return f"{lacks}, and has the lines of each {orders[0]!r}"
    return f"{lacks}, and its {key.name!r} repeats" if key and not key.is_unique else None


def describes(roles: Roles, known: dict[str, Column], place: Place) -> float:
    """How well a file that nothing names serves as this table, from 0 for not at all."""
    role = "user" if roles.table in ("users", "links") else "item"
    if roles.problem or role not in known or any("request" in column.meanings for column in place.profile.values()):
        return 0.0
    ours, theirs = known[role], roles.taken[role]
    is_named = name_score("events", role, place.name) > 4 or bool(meanings(place.name) & ours.meanings - {UNKNOWN})
    if theirs.numbers and not (is_named or is_same_key(ours, theirs, place)):
        return 0.0
    if roles.table in ("users", "items"):
        others = [column for column in place.profile.values() if column is not theirs]
        is_log = any(_named(column, "basket", "deal", "item" if role == "user" else "user") > 8.3 for column in others)
        covered = ours.found_in(theirs) * (theirs.is_unique and bool(others) and not is_log)
        # Even a short list of those who asked for privacy must be heeded.
        least = 1e-9 if "private" in roles.taken else 0.25
        return (covered >= least) * (covered + is_named + ("title" in roles.taken) + len(others) / 100)
    others = [roles.taken[other] for other in roles.taken.keys() & {"contact"}]
    is_plain = all(roles.scores[other] >= 6 for other in roles.taken.keys() & {"contact", "tag"})
    return float(is_plain and all(column.found_in(ours) >= 0.5 for column in (theirs, *others)))
