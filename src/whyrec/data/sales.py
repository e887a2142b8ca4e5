"""Which rows are sales, to whom, and at what price."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from operator import or_
from statistics import mode

import polars as pl

from whyrec.data.schema import SALE_TESTS
from whyrec.data.table import Table, commonest
from whyrec.data.values.cells import by_distinct, to_text
from whyrec.data.values.flags import to_flags
from whyrec.data.values.numbers import currencies
from whyrec.data.vocabulary import any_of, consists_of, meanings, mentions, name_score, plain_words

RETURNED = " returned"  # no file's column starts with a space
_MONEY = frozenset(("price", "amount", "total", "value", "sales"))
_STATES = {"no sale": "no sale", "return": "returns", "unknown": "sales, for want of knowing better"}
_MOST_PLACEHOLDERS = 50  # the commonest ids; a rare one does no harm
_RIDES = 4  # such lines that a product would have had; it has none by chance one time in 50


@lru_cache(10_000)
def sale_state(cell: str, column: str = "") -> str | None:
    """What a status or a type of document says of its row: sale, no sale or return. None if it is not known."""
    if mentions(cell, "in_part"):
        return "sale"
    said = meanings(column)
    if mentions(cell, "no_sale", "called_off") or (said & {"order", "payment"} and mentions(cell, "lapsed")):
        return "no sale"
    is_type = "type" in said and "payment" not in said
    if mentions(cell, "return") or (is_type and consists_of(cell, "short_return")):
        return "return"
    if is_type and said & {"line", "item"} and consists_of(cell, "charge", "invoice_line"):
        return "no sale"
    return "sale" if mentions(cell, "sale") else None


def are_placeholders(counts: Mapping[str, int]) -> list[str]:
    """Of ids and their rows, commonest first, those that stand for nobody."""
    common = list(counts)[:_MOST_PLACEHOLDERS]
    found = [id_ for id_ in common if is_nobody(id_) or _is_odd_crowd(id_, common, counts)]
    zeros = [id_ for id_ in ("0", "-1", "00", "000", "0000", "00000", "000000", "-", "?") if id_ in counts]
    if zeros and (others := [id_ for id_ in counts if id_ not in zeros]):
        numbers = [int(id_) for id_ in others if id_.isdecimal() and len(id_) < 20]
        counts_up = len(numbers) == len(others) and min(numbers) <= max(numbers) / 10 + 1
        # Ids may count from 0, but then 0 is a customer like the others.
        is_crowd = len(others) >= 5 and counts[zeros[0]] >= 3 * counts[others[0]]
        found += zeros if is_crowd or not counts_up else [id_ for id_ in zeros if id_.strip("0")]
    nines = [id_ for id_ in ("9999", "99999", "999999", "9999999") if id_ in counts]
    found += [
        id_ for id_ in nines if not any(len(own) >= len(id_) and own[0] in "6789" for own in counts.keys() - nines)
    ]
    return found if len(found) < len(counts) else []


def _is_odd_crowd(id_: str, common: list[str], counts: Mapping[str, int]) -> bool:
    """`POS` or `1` among codes such as `K0417`, with far more rows than any of them."""
    if len(common) < 10 or counts[id_] < 2 * counts[common[len(common) // 3]]:
        return False
    forms = {own: re.sub(r"[^\W\d]", "a", re.sub(r"\d", "9", own)) for own in common}
    usual = mode(forms.values())
    coded = [own for own in common if forms[own] == usual]
    times = 2 if mentions(re.sub(r"\d", " ", id_), "placeholder") else 5
    return "9" in usual and len(coded) >= 0.7 * len(common) and counts[id_] >= times * counts[coded[0]]


def is_nobody(name: str) -> bool:
    if "@" in name:
        return consists_of(name.partition("@")[0], "placeholder_mailbox")
    return mentions(name, "placeholder") and consists_of(name, "placeholder", "placeholder_noun")


def unsold_rows(role: str, values: pl.Series) -> pl.Series:
    if role == "status":
        return by_distinct(to_text(values), lambda cells: _states(cells) == "no sale").fill_null(False)
    flags = to_flags(values)
    if role == "cancelled":
        return flags.fill_null(values.is_not_null())
    return ~flags.fill_null((~flags).any())  # an empty cell is a no, unless others spell that out


def _states(cells: pl.Series) -> pl.Series:
    return pl.Series([sale_state(cell, cells.name) or "unknown" for cell in cells], dtype=pl.String)


def leave_out_unsold(table: Table, cells: pl.DataFrame, tests: Mapping[str, Sequence[str]]) -> None:
    """`cells` has the file's columns, row for row. Returns are marked, and take their sign once numbers are read."""
    if not (named := [(role, name) for role in SALE_TESTS for name in tests.get(role, ())]):
        return
    unsold = reduce(or_, (unsold_rows(role, cells[name]) for role, name in named))
    returned = pl.repeat(False, len(cells), eager=True)
    for name in tests.get("status", ()):
        distinct = (text := to_text(cells[name])).drop_nulls().unique().sort()
        states = {state: distinct.filter(_states(distinct) == state).to_list() for state in _STATES}
        returned |= text.is_in(states["return"])
        said = [f"{_some(states[state])} as {words}" for state, words in _STATES.items() if states[state]]
        table.notes += [f"Under {name!r} of {table.origin}, whyrec reads {'; '.join(said)}."] * bool(said)
    for name in (name for name in tests.get("cancelled", ()) if "returns" in meanings(name)):
        flagged, pairs = (
            unsold_rows("cancelled", cells[name]),
            table.frame.select(pl.struct("user", "item")).to_series(),
        )
        if pairs.filter(flagged).is_in(pairs.filter(~flagged).implode()).sum() >= 0.9 * int(flagged.sum()):
            unsold, returned = unsold & ~flagged, returned | flagged  # each has a sale to undo, so it is a row apart
    if "quantity" in table.frame.columns and unsold.any():  # a refund on a row of its own must still undo its sale
        unsold &= ~to_text(table.frame["quantity"]).str.contains(r"^[-−(]|-$").fill_null(False)
    if returned.any():
        table.frame = table.frame.with_columns(returned.fill_null(False).alias(RETURNED))
    table.leave_out(unsold, "no sale")


def _some(cells: list[str]) -> str:
    return ", ".join(repr(cell[:30]) for cell in cells[:6]) + ", ..." * (len(cells) > 6)


def name_unnumbered(table: Table) -> None:
    """A product with no code, or a customer with no id, takes the one that its name has elsewhere, or else its name."""
    for key, other in (("item", "title"), ("user", "email")):
        if other in table.columns and (frame := table.frame)[key].has_nulls():
            names = frame[other].str.to_lowercase() if other == "email" else frame[other]
            ids = dict(commonest(frame.with_columns(names).drop_nulls(other), other, key).iter_rows())
            is_line = pl.col("quantity").is_not_null() if "quantity" in frame.columns else pl.lit(True)  # no remark
            table.frame = frame.with_columns(pl.col(key).fill_null(pl.when(is_line).then(names.replace(ids))))


def set_aside_receipts(table: Table) -> None:
    """Lines with no customer leave the events, and those that are sales stay as baskets."""
    lines = table.frame.filter(pl.col("user").is_null())
    lines = lines.filter(pl.col("quantity").fill_null(1) > 0) if "quantity" in lines.columns else lines
    table.receipts = lines.select(name for name in ("basket", "item", "time") if name in lines.columns)
    table.leave_out(pl.col("user").is_null(), "no user")
    if (
        baskets := table.receipts.unique(["basket", "item"])
        .filter(pl.col("basket").is_duplicated())["basket"]
        .n_unique()
    ):
        table.notes += [f"{baskets:,} baskets with no customer still show what is bought together."] * ("time" in lines)


def keep_one_currency(table: Table, names: Sequence[str]) -> None:
    """Empty the amounts that are not in the commonest currency. `names` are the columns of numbers, still as text."""
    for name in names:
        of_cells = currencies(table.distinct(name))
        of_cells = currencies(table.frame[name]) if of_cells.count() else of_cells
        if not of_cells.count() and "currency" in table.columns and meanings(table.columns.get(name, name)) & _MONEY:
            of_cells = table.frame["currency"].str.to_uppercase()
        if of_cells.count() and len(named := of_cells.drop_nulls().unique().sort()) > 1:
            main = of_cells.drop_nulls().mode().sort()[0]
            table.frame = table.frame.with_columns(pl.when(of_cells.fill_null(main) == main).then(name))
            table.notes.append(
                f"The column {table.columns.get(name, name)!r} of {table.origin} mixes currencies "
                f"({', '.join(named[:8])}). Only its amounts in {main} are used."
            )


def fold_in_passing(table: Table) -> None:
    """Turn what returns, totals, signed weights and events' values say into quantity, price, kind and rating."""
    if {"refunded", "quantity"} <= set(table.columns):
        undone = pl.col("refunded").abs().fill_null(0)
        table.leave_out((undone > 0) & (undone == pl.col("quantity")), "no sale")
        table.frame = table.frame.with_columns(pl.col("quantity") - undone)
    frame, has = table.frame, set(table.columns) | ({RETURNED} & set(table.frame.columns))

    def own(role: str, default: object = None) -> pl.Expr:
        return pl.col(role) if role in frame.columns else pl.lit(default)

    if "strength" in has:
        kind = pl.when(pl.col("strength") < 0).then(pl.lit("dislike")).otherwise(own("kind"))
        frame = frame.with_columns(kind=kind, quantity=own("quantity").fill_null(pl.col("strength").abs()))
    if "value" in has and "kind" in has:
        rated = pl.col("kind").is_in([kind for kind in frame["kind"].drop_nulls().unique() if is_rating(kind)])
        frame = frame.with_columns(rating=own("rating").fill_null(pl.when(rated).then("value")))
    count = own("quantity", 1.0).fill_null(1.0)
    money = "price" if "price" in has else "amount" if "amount" in has else None
    if RETURNED in has or (money and (frame[money] < 0).any()):
        is_return = own(RETURNED, False) | (pl.col(money) < 0 if money else False)
        frame = frame.with_columns(quantity=pl.when(is_return).then(-count.abs()).otherwise(own("quantity", 1.0)))
    if money == "amount":
        frame = frame.with_columns(price=pl.when(count != 0).then((pl.col("amount") / count).abs().round(6)))
    table.frame = frame.drop(has & {RETURNED, "strength", "value", "amount", "refunded", "currency", "email"})


def is_rating(kind: str) -> bool:
    return name_score("events", "rating", kind) > 8 or plain_words(kind) in ("rate", "review")


def find_charges(tables: Mapping[str, Table]) -> dict[str, str]:
    """Id -> name of each item whose whole name is that of a charge; "carriage clock" is a product."""
    if "events" not in tables or meanings(tables["events"].columns["item"]) & {"work", "artist"}:
        return {}
    events = tables["events"].frame
    names = tables["events"].distinct("item").to_frame().with_columns(name="item")
    for frame in (
        table.frame for name in ("events", "items") if (table := tables.get(name)) and "title" in table.columns
    ):
        titles = commonest(frame, "item", "title")
        names = names.join(titles, on="item", how="left").select("item", name=pl.coalesce("title", "name"))
    plain = (
        pl.col("name")
        .str.to_lowercase()
        .str.normalize("NFKD")
        .str.replace_all(r"\pM", "")
        .str.replace_all(r"[\W_]+", " ")
    )
    likely = names.filter(plain.str.contains(any_of("charge", "invoice_line").replace(r"\w*", ""))).sort("item")
    is_invoice = bool({"basket", "price"} & set(events.columns)) or {"quantity", "time"} <= set(events.columns)
    riders = _riders(events, likely["item"]) if len(likely) and "basket" in events.columns else set()
    found = {id_: name for id_, name in likely.iter_rows() if _is_charge(name, is_invoice, id_ in riders)}
    return found if len(found) < len(names) else {}


def _riders(events: pl.DataFrame, items: pl.Series) -> set[str]:
    """Those that are never ordered alone or in numbers, although they occur so often that a product would be."""
    is_wanted = ~pl.col("basket").is_duplicated() | (pl.col("quantity") > 1 if "quantity" in events.columns else False)
    lines = events.select("item", wanted=is_wanted.fill_null(False))
    is_ours = pl.col("item").is_in(items.implode())
    expected = pl.len() * pl.lit(lines.filter(~is_ours)["wanted"].mean(), pl.Float64)
    riders = lines.filter(is_ours).group_by("item").agg(rides=~pl.col("wanted").any() & (expected >= _RIDES))
    return set(riders.filter("rides")["item"])


def _is_charge(name: str, is_invoice: bool, is_rider: bool) -> bool:
    words = plain_words(re.sub(r"\(.*\)|[\d.,%]+", " ", name if is_invoice else name.lower()))
    if consists_of(words, "charge", "invoice_line", "charge_qualifier"):
        return mentions(words, "charge") or (is_invoice and mentions(words, "invoice_line"))
    is_fee = re.fullmatch(r"(?:\w+ ){1,2}(?:postage|fees?|surcharges?|commission)", words)
    is_fee = is_fee or re.match(rf"{any_of('charge_start')} ", words)
    has_word = mentions(words, "charge", "invoice_line")
    return is_invoice and bool(is_fee or (is_rider and has_word)) and not mentions(words, "sold_fee")
