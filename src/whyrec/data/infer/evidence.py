"""How well a column suits a role: what its name says, weighed by what its values allow."""

import re
from collections.abc import Mapping

import polars as pl

from whyrec.corpus.signals import kind_name, usual_kind
from whyrec.data.clocks import CLOCK
from whyrec.data.infer.profile import MOST, NEARLY_ALL, Column
from whyrec.data.sales import are_placeholders, is_rating, sale_state
from whyrec.data.schema import ID_ROLES, NUMBER_ROLES
from whyrec.data.sensitive import is_sensitive
from whyrec.data.values.cells import to_text
from whyrec.data.values.flags import flag_of, to_flags
from whyrec.data.vocabulary import UNKNOWN, consists_of, mentions, name_score

SURE = 9.0  # a name that needs no support from the values: if they do not fit, the user should hear of it
OWN_NAME = 12.0  # whyrec's name for the role, exactly
_LONGEST_TITLE = 60  # average characters; a longer "description" is prose
_OF_A_SALE = frozenset((UNKNOWN, "order", "invoice", "document", "sales", "event", "work", "created", "date", "time"))
_FEW = 30  # values of a status or a kind

Taken = Mapping[str, Column]  # role -> the column that has it already


def score(names: str, role: str, column: Column, taken: Taken) -> float:
    """`names` is the table whose usual names apply."""
    named = name_score(names, role, column.name)
    if named and column.name == role and role in ("user", "item", "contact", "time", "won", "basket", "deal", "kind"):
        named = OWN_NAME
    if role in ID_ROLES:
        return _as_id(role, column, named, taken)
    if not column.whole.count():
        return named * (role in ("won", "tag", "feature", "sentiment"))
    if role in NUMBER_ROLES:
        return named if named and _holds_measure(role, column, named, taken) else 0.0
    if role.endswith("title"):
        return _as_title(names, role, column, named, taken)
    if role in ("time", "status"):
        return (_as_time if role == "time" else _as_status)(column, named, taken)
    if role in ("kind", "won"):
        return (_as_kind if role == "kind" else _as_outcome)(column, named)
    if named and role in ("taken", "cancelled"):
        return named * _is_flag_of_rows(role, column, taken)
    if named and role == "email":  # only for the rows whose customer has no id
        user = taken.get("user", column)
        is_nameless = user.cells.is_null() | user.cells.is_in(are_placeholders(user.counts))
        return named * (user is not column and column.cells.filter(is_nameless).count() > 0)
    if role == "currency" and (named or column.is_unknown):
        is_money = named or (len(column.counts) <= _FEW and column.share(lambda cell: consists_of(cell, role)) >= MOST)
        return max(named, 5.0) * (is_money and (len(column.counts) > 1 or column.whole.drop_nulls().n_unique() > 1))
    if role == "review" and 0 < named < SURE:
        return named * ("rating" in taken and column.is_unique and column.share(lambda cell: len(cell) > 40) > 0.5)
    return named


def _is_flag_of_rows(role: str, column: Column, taken: Taken) -> bool:
    """`Cancelled at` is a flag by being filled."""
    is_flag = to_flags(column.cells).count() >= NEARLY_ALL * column.cells.count() > 0
    is_filled = role == "cancelled" and column.whole.has_nulls() and (column.has_dates or "reason" in column.meanings)
    is_theirs = _is_fixed(column, taken) and min(column.counts.values()) >= 5
    return UNKNOWN not in column.meanings and (is_flag or is_filled) and not is_theirs


def _is_fixed(column: Column, taken: Taken) -> bool:
    """Whether each customer, or each product, keeps one value over many rows. It then describes them."""
    for owner in (taken[key] for key in taken.keys() & {"user", "item"} if len(column.counts) > 1):
        pairs = pl.DataFrame({"owner": owner.cells, "cell": column.cells}).drop_nulls()
        if pairs.n_unique() == len(owner.counts) < len(pairs) / 3:
            return True
    return False


def _as_id(role: str, column: Column, named: float, taken: Taken) -> float:
    if not named or not len(column.whole):
        return named
    if named < SURE - 1 and (column.has_dates or ("id" not in column.meanings and any(n % 1 for n in column.numbers))):
        return 0.0
    filled = column.cells.count()
    if named < OWN_NAME and column.share(lambda cell: cell.startswith('{"')) >= MOST:  # JSON is no id
        return 0.0
    if role == "user":
        if column.share(lambda cell: consists_of(cell, "customer_sort", "placeholder_noun")) >= MOST:
            return 0.0
        if column.meanings == {"name"} and column.share(_has_digit) >= MOST:  # as web shops head their order numbers
            return 0.0
        if "partner" in column.meanings and "partner" not in column.name.lower():  # Odoo's word; a vendor is no buyer
            return 0.0
        filled -= sum(column.counts[id_] for id_ in are_placeholders(column.counts))
    elif role in ("basket", "deal") and named <= 5:
        if column.is_unique or column.share(_has_digit) < MOST:
            return 0.0
        if (user := taken.get("user")) and (user.determines(column) and len(user.counts) > 5):
            return 0.0
    if role in ("basket", "deal") and named < OWN_NAME:
        # Lines have numbers of their own too; and one value for hundreds of rows is a type.
        named *= 0.9 if role == "basket" and column.is_unique else 0.0 if filled > 200 * len(column.counts) else 1.0
    if not filled:
        return named / 5 * (role in ("user", "item"))
    return named * (0.4 + 0.6 * filled / len(column.cells))


def numbers_lines(column: Column, group: Column | None) -> bool:
    """Whether it counts 1, 2, 3 or 10, 20, 30 within each order or deal."""
    if (
        not group
        or not column.numbers
        or not 0 < min(column.numbers) <= max(column.numbers) <= 10_000 * len(column.counts)
    ):
        return False
    if min(column.numbers) not in (1, 10, 10_000) or len(column.counts) > 2_000:
        return False
    rows = pl.DataFrame(
        {"group": group.whole, "place": to_text(column.whole).cast(pl.Float64, strict=False)}
    ).drop_nulls()
    counted = rows.group_by("group").agg(fits=pl.col("place").max() == pl.len() * min(column.numbers))["fits"]
    return len(counted) >= 5 and int(counted.sum()) >= MOST * len(counted)


def _holds_measure(role: str, column: Column, named: float, taken: Taken) -> bool:
    if named >= SURE:
        return True
    if not column.numbers:
        return False
    if role == "rating":
        return sum(not -1 <= number <= 10 for number in column.numbers) <= (len(column.numbers) > 4)  # one slip
    if role == "refunded":
        return "quantity" in taken and "net" not in taken["quantity"].meanings and any(column.numbers)
    if role == "value":
        return "kind" in taken and any(map(is_rating, taken["kind"].counts))
    if role == "amount":  # and not the order's total, on each of its lines
        basket = taken.get("basket")
        return "price" not in taken and not (basket and not basket.is_unique and _is_of_order(column, basket))
    if role == "strength" and "score" in column.meanings and sum(number > 0 for number in column.numbers) > 2:
        return False  # stars, with -1 for none
    if (role == "strength" or "weight" in column.meanings) and "contact" not in taken:  # and not in kilograms
        is_of_item = "item" in taken and not taken["item"].is_unique and taken["item"].determines(column)
        is_signed = min(column.numbers) < 0
        return not (is_of_item or taken.keys() & {"price", "basket", "quantity"}) and is_signed == (role == "strength")
    return True


def is_line_total(taken: Taken) -> bool:
    """Whether each item has fewer prices once they are divided by the quantity."""
    if not {"price", "quantity", "item"} <= taken.keys():
        return False
    price, quantity, item = taken["price"], taken["quantity"], taken["item"]
    amount, count = (column.cells.str.replace(",", ".").cast(pl.Float64, strict=False) for column in (price, quantity))
    lines = pl.DataFrame({"item": item.cells, "whole": amount, "each": (amount / count).round(2)}).drop_nulls()
    return "unit" not in price.meanings and lines.n_unique(["item", "each"]) < MOST * lines.n_unique(["item", "whole"])


def _is_of_order(column: Column, basket: Column) -> bool:
    lines = pl.DataFrame({"basket": basket.cells, "cell": column.cells}).filter(pl.col("basket").is_duplicated())
    return lines.drop_nulls().n_unique() <= 1.1 * lines["basket"].n_unique()


def _as_title(names: str, role: str, column: Column, named: float, taken: Taken) -> float:
    owner = "user" if role == "user_title" or names == "users" else "item"
    if not (id_ := taken.get(owner)) or id_ is taken.get("basket"):
        return named if role == column.name else 0.0
    if role == "user_title" and is_sensitive(column.name):
        return 0.0
    # Beside `Vendor ID`, `Vendor` is its name. Any other name of a vendor may be a third party's.
    is_beside = column.meanings - {"name"} == id_.meanings - {"id"} and "id" in id_.meanings and not id_.is_unknown
    is_another = name_score(names, owner, column.name) > 4 and not column.meanings & {
        "id",
        "email",
        "sku",
        "asin",
        "barcode",
    }
    if not (named or is_beside or is_another) or (named < SURE and (column.numbers or column.has_dates)):
        return 0.0
    if column.is_unique and len(column.counts) > 5 * len(id_.counts):  # a review's own title
        return 0.0
    if named > 4:
        lengths = column.cells.str.len_chars()
        is_short = lengths.sum() <= _LONGEST_TITLE * lengths.count()
        return named * ("description" not in column.meanings or (is_short and 2 * lengths.count() >= id_.cells.count()))
    return 9.8 if is_beside else 7.0 * id_.goes_with(column)


def _as_time(column: Column, named: float, taken: Taken) -> float:
    if not named and not column.meanings <= _OF_A_SALE:
        return 0.0
    if column.share(lambda cell: re.fullmatch(CLOCK, cell)) >= MOST:
        return 0.0
    if column.has_dates:
        # One day for all is that of the export, and one for each customer the day that they came.
        usual = 2.0 if named or len(column.counts) == 1 or _is_fixed(column, taken) else 2.6
        return max(named, usual) * (0.4 + 0.6 * column.whole.count() / len(column.whole))
    return named / 4 * (named >= SURE)  # a column that does hold dates comes first


def _as_kind(column: Column, named: float) -> float:
    if named >= SURE:
        return named
    if not (named or column.is_unknown) or len(column.counts) > _FEW or column.numbers:
        return 0.0
    kinds = {cell: usual_kind(kind_name(cell)) for cell in column.counts}
    weights = {own[1] for own in kinds.values() if own}
    # Sales and returns alone are a status; and any column may have a word such as Book or Play.
    is_telling = min(weights, default=1) < 1 and (bool(named) or len(weights) > 1)
    is_named_so = bool(named) and all(kinds.values()) and not any(map(sale_state, kinds))
    return 8.0 * (column.share(kinds.get) >= (0.5 if named else NEARLY_ALL) and (is_telling or is_named_so))


def _as_status(column: Column, named: float, taken: Taken) -> float:
    if not (named or column.is_unknown) or len(column.counts) > _FEW or column.numbers:
        return 0.0
    is_plain = column.share(lambda cell: mentions(cell, "called_off")) > 0 and len(column.counts) <= _FEW / 3
    if named < SURE - 1 and not is_plain and column.share(sale_state) < (0.5 if named else MOST):
        return 0.0
    if column.share(lambda cell: mentions(cell, "on_loan")) or (not named and _is_fixed(column, taken)):
        return 0.0
    values = to_text(column.whole.unique()).drop_nulls().sort().head(10 * _FEW)
    return max(named, 3.0) * any(sale_state(cell, column.name) in ("no sale", "return") for cell in values)


def _as_outcome(column: Column, named: float) -> float:
    """A CRM may have both a Stage and a Status."""
    if says_won(column) and (named or column.is_unknown):
        return 11.0 + named / 100
    if "winner" in column.meanings or "award" in column.meanings:
        return named * (to_flags(column.cells).count() > 0)
    return named


def says_won(column: Column) -> bool:
    """ "Lost" proves less, since parcels get lost too."""
    return len(column.counts) <= 10 * _FEW and any(flag_of(cell, outcomes_only=True) for cell in column.counts)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))
