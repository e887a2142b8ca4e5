"""Turn one raw table into whyrec's columns and types."""

from collections import Counter
from collections.abc import Collection, Sequence

import polars as pl
from rapidfuzz.distance import OSA

from whyrec.corpus.bulk import strays
from whyrec.corpus.stock import stock_in_words
from whyrec.corpus.trade_fields import trade_role
from whyrec.data.attribute_values import plain_values
from whyrec.data.clocks import clock_beside, is_clock, since_midnight
from whyrec.data.columns import find_column, stated_columns
from whyrec.data.config import DataConfig, DecimalMark, TableConfig, setting
from whyrec.data.id_joining import fuller_forms
from whyrec.data.kinds import infer_kind, nearly_numbers_note, to_lists
from whyrec.data.lookups import combined_id
from whyrec.data.open_deals import open_rows
from whyrec.data.outcomes import read_awards, read_outcomes
from whyrec.data.raw import RawTable
from whyrec.data.sales import fold_in_passing, keep_one_currency, leave_out_unsold, name_unnumbered, set_aside_receipts
from whyrec.data.schema import EVIDENCE, ID_ROLES, NUMBER_ROLES, SALE_TESTS, TABLES, AttributeKind, name_key
from whyrec.data.sensitive import holds_personal_details, is_sensitive
from whyrec.data.shapes import ROW, with_order_fields
from whyrec.data.spellings import unify_spellings
from whyrec.data.table import Table, commonest
from whyrec.data.values.cells import examples, is_missing, to_ids, to_text, without_gaps
from whyrec.data.values.dates import are_placeholders, parse_dates
from whyrec.data.values.flags import to_flags
from whyrec.data.values.numbers import parse_numbers, settled_decimal, shown_decimal
from whyrec.data.vocabulary import consists_of
from whyrec.errors import DataError
from whyrec.runtime.parallel import run_all

_DISCREET = frozenset(("private", "sensitive"))  # flags that must not be misread
_MARKS = ("sensitive", "issensitive", "sensitiveflag", "sensitiveitem")
_CLOCK = " clock"  # no file's column starts with a space
_STARS = r"^(\d+(?:[.,]\d)?)(?: ?/ ?\d+| \p{L}.*)$"  # as in `4/5` and `4.0 out of 5 stars`
_MOST_UNREADABLE = 0.2  # a larger share of a column means that the column is misunderstood


def interpret(name: str, raw: RawTable, config: DataConfig) -> Table:
    """The section's `columns` says which column plays each role."""
    section, schema = config.section(name), TABLES[name]
    stated = stated_columns(name, raw, section)
    raw = with_order_fields(raw, stated)
    ignored = {ROW, *(find_column(column, raw, f"{name}.ignore") for column in section.ignore)}
    tests = {column for role in SALE_TESTS for column in stated.get(role, ())}
    declared = {find_column(column, raw, f"{name}.attributes"): kind for column, kind in section.attributes.items()}
    readable = [column for column in raw.frame.columns if column not in ignored and column not in tests]
    columns = {role: " + ".join(stated[role]) for role in schema.roles if stated.get(role)}

    roles = [role for role in columns if role not in SALE_TESTS]
    frame = pl.DataFrame(run_all(lambda role: _as_role(role, _cells(raw, stated[role])), roles))
    table = Table(name, raw.origin, frame, columns, left_out=Counter(raw.left_out), notes=list(raw.notes))
    table.lines, table.left_out_lines = raw.line_numbers(), dict(raw.left_out_lines)
    offered = _offered_as_attributes(name, raw, config, declared)
    others = [column for column in readable if column in offered and column not in columns.values()]
    if clock := _add_clock(table, raw, [column for column in readable if column not in declared]):
        others = [column for column in others if column != clock]
    if "sensitive" in schema.roles:
        unmatched = [column for column in readable if column not in declared and column not in columns.values()]
        _refuse_stray_marks(table, [column for column in unmatched if raw.frame[column].count()])
    if name == "deals" and "won" not in columns:  # a list of awards
        table.frame = table.frame.insert_column(1, pl.repeat("won", len(frame), eager=True).alias("won"))
    attributes = _add_attributes(table, raw, others, config) if schema.has_attributes else {}

    _ungroup_ids(table)
    if section.no_user and "user" in columns:
        table.frame = table.frame.with_columns(
            pl.when(~pl.col(role).is_in(section.no_user)).then(role) for role in columns.keys() & {"user", "email"}
        )
        table.notes.append(f"In {table.origin}, {', '.join(map(repr, section.no_user[:5]))} stands for no customer.")
    if name == "deals":
        table.open_rows = open_rows(table.frame.drop(_CLOCK, strict=False))
    if name == "events":
        leave_out_unsold(table, raw.frame, stated)
        name_unnumbered(table)
    # A receipt shows what goes together, whoever it was for. Its lines are read with the others, and then set aside.
    has_receipts = "basket" in columns and not columns.keys() & {"kind", "rating", "strength"}
    on_receipt = pl.col("basket").is_not_null() & pl.col("item").is_not_null() if has_receipts else pl.lit(False)
    for role in schema.required:
        if role != "won":
            table.leave_out(pl.col(role).is_null() & ~on_receipt, f"no {role}")
    leave_out_not_products(table, config.not_products or ())
    _read_flags(table)
    _read_times(table, section)
    table.frame = table.frame.with_columns(plain_values(table.frame[kept], section) for kept in attributes)
    kinds = {kept: declared.get(given) or _infer(table, kept) for kept, given in attributes.items()}
    keep_one_currency(table, [*(columns.keys() & {"price", "amount"}), *(n for n in kinds if kinds[n] == "number")])
    _read_numbers(table, kinds, section, point_is_usual=raw.separator != ";")
    _read_attributes(table, kinds)
    if name in EVIDENCE:
        fold_in_passing(table)
    if has_receipts and table.frame["user"].has_nulls():
        set_aside_receipts(table)
    if name == "events":
        _note_extremes(table, raw)
    if name == "deals" and "won" not in columns:
        read_awards(table)
    if name in ("users", "items"):
        merge_repeats(table)
    return table


def _note_extremes(table: Table, raw: RawTable) -> None:
    if table.lines is None or table.frame.is_empty():
        return
    for role in {"time", "rating"}.intersection(table.frame.columns):
        values = table.frame[role].to_physical()
        for row in {row for row in (values.arg_max(), values.arg_min()) if row is not None}:
            file, line = raw.place(table.lines[row])
            place = f"row {line:,}" if file == "frame" else f"line {line:,} of {file}"
            table.extremes.setdefault(role, []).append((values[row] / (1e6 if role == "time" else 1), place))


def _cells(raw: RawTable, names: Sequence[str]) -> pl.Series:
    return raw.frame[names[0]] if len(names) == 1 else combined_id([raw.frame[name] for name in names])


def leave_out_not_products(table: Table, ids: Sequence[str]) -> None:
    """The setting and the table may each have the fuller form of an id."""
    if "item" in table.columns and ids:
        named, own = fuller_forms([pl.Series("item", ids), table.distinct("item")])
        shorter = [id_ for id_, full in own.items() if full in ids]
        has_user = pl.col("user").is_not_null() if table.name == "events" else True  # the others count as having none
        table.leave_out(pl.col("item").is_in([*ids, *named.values(), *shorter]) & has_user, "not a product")


def _offered_as_attributes(name: str, raw: RawTable, config: DataConfig, declared: Collection[str]) -> set[str]:
    section = config.section(name)
    asked_for = {*declared, *(find_column(column, raw, f"{name}.only") for column in section.only or ())}
    if name == "deals":
        asked_for |= {find_column(column, raw, "deals.keep_columns") for column in config.deals.keep_columns}
    if section.only is not None:
        return asked_for
    id_parts = {find_column(part, raw, f"{name}.columns") for parts in section.columns.values() for part in parts}
    return asked_for | (set(raw.frame.columns) - id_parts)


def _add_clock(table: Table, raw: RawTable, offered: list[str]) -> str | None:
    """The column that has the time of day, if it stands apart from the day."""
    if (day := table.columns.get("time")) is None:
        return None
    if is_clock(raw.frame[day], raw):
        raise DataError(
            f"The column {day!r} of {table.origin} holds only times of day ({examples(raw.frame[day])}). "
            f"Set {setting('columns.time', 'the column of dates', table.name)}."
        )
    if clock := clock_beside(day, raw, offered):
        table.frame = table.frame.with_columns(raw.frame[clock].alias(_CLOCK))
        table.notes.append(f"In {table.origin}, the time of day in {clock!r} goes with the day in {day!r}.")
    return clock


def _refuse_stray_marks(table: Table, unmatched: list[str]) -> None:
    """A column of marks that passed for an attribute would leave its items unmarked."""
    for column in unmatched:
        if any(OSA.distance(name_key(column), usual) <= 2 for usual in _MARKS):
            raise DataError(
                f"The column {column!r} of {table.origin} is named almost like 'sensitive'. If it marks sensitive "
                f"items, set {setting('columns.sensitive', column, table.name)}; if not, name it in `attributes` "
                "or `ignore` there."
            )


def _as_role(role: str, values: pl.Series) -> pl.Series:
    if role in ID_ROLES:
        values = without_gaps(to_ids(values))
    elif role == "rating" and values.dtype == pl.String and values.head(1000).str.contains(r"[\p{L}/]").any():
        unrated = [cell for cell in values.drop_nulls().unique().head(1000) if consists_of(cell, "unrated")]
        values = values.replace(dict.fromkeys(unrated)) if unrated else values
        values = values.str.replace(_STARS, "$1")
    elif role not in (*NUMBER_ROLES, "time"):
        values = to_text(values)
    return values.alias(role)


def _ungroup_ids(table: Table) -> None:
    """A spreadsheet that takes ids for amounts writes `17,850`."""
    grouped = r"^[1-9]\d{0,2}(?:[, ]\d{3})*$"
    for role in [role for role in ID_ROLES if role in table.columns]:
        ids = table.frame[role]
        if all(part.str.contains(grouped).all() for part in (ids.head(100), ids)) and (
            shown := examples(ids.filter(ids.str.contains("[, ]")))
        ):
            table.frame = table.frame.with_columns(ids.str.replace_all("[, ]", ""))
            table.notes.append(f"Ids such as {shown} in {table.origin} were read without their thousands separators.")


def _infer(table: Table, name: str) -> AttributeKind:
    kind = infer_kind(values := table.frame[name])
    if kind == "category" and values.dtype == pl.String and (note := nearly_numbers_note(values, table.name)):
        table.notes.append(note)
    return kind


def _add_attributes(table: Table, raw: RawTable, others: list[str], config: DataConfig) -> dict[str, str]:
    """Add the columns that may serve as attributes. Returns each one's name here -> in the file."""
    # A column without a name numbers the rows, as a rule.
    filled = [column for column in others if raw.frame[column].count() and not column.startswith("Unnamed: ")]
    refused = personal_columns(table, raw.frame.select(filled), config, staff_too=table.name in ("items", "deals"))
    reserved = {*TABLES[table.name].required, *TABLES[table.name].optional, *table.columns, "user", "item"}
    names = {
        f"{column} (attribute)" if column in reserved else column: column for column in filled if column not in refused
    }
    table.frame = table.frame.with_columns(raw.frame[given].alias(kept) for kept, given in names.items())
    return names


def personal_columns(table: Table, offered: pl.DataFrame, config: DataConfig, staff_too: bool) -> list[str]:
    """Those that must not be attributes, with a note."""
    allowed = {name_key(column) for column in config.allow_sensitive}
    of_people = table.name != "items" or bool(config.deals.columns)  # a partner's form names its people
    refused = [
        values.name
        for values in offered
        if name_key(values.name) not in allowed
        and (is_sensitive(values.name) or holds_personal_details(values, of_people, staff_too))
    ]
    if refused:
        table.notes.append(
            f"Left out of {table.name}, as they hold protected traits or personal details: "
            f"{', '.join(refused)}. To use them, set "
            f"{setting('allow_sensitive', [*config.allow_sensitive, *refused])}."
        )
    return refused


def _read_flags(table: Table) -> None:
    if "won" in table.columns:
        read_outcomes(table)
    for role in _DISCREET.intersection(table.columns):
        given = table.frame[role]
        flags = to_flags(given)
        if unclear := examples(given.filter(flags.is_null())):
            raise DataError(
                f"The column {table.columns[role]!r} of {table.origin} holds {unclear}. Write yes or no there."
            )
        table.frame = table.frame.with_columns(flags.fill_null(False))


def _read_times(table: Table, section: TableConfig) -> None:
    if "time" in table.columns:
        given = table.frame["time"].alias(table.columns["time"])
        times = parse_dates(given, section.date_order, table=table.name, zones=section.time_zones)
        if _CLOCK in table.frame.columns:
            if (times == times.dt.truncate("1d")).all():
                times += since_midnight(table.frame[_CLOCK])
            table.frame = table.frame.drop(_CLOCK)
        _store(table, "time", given, times, "date")
        table.leave_out(are_placeholders(table.frame["time"]), "placeholder time")
        if table.frame["time"].count() > max(strays(table.frame.height), table.frame.height > 2):
            table.leave_out(table.frame["time"].is_null(), "no time")
        else:
            table.frame = table.frame.drop("time")
            del table.columns["time"]


def _read_numbers(table: Table, kinds: dict[str, AttributeKind], section: TableConfig, point_is_usual: bool) -> None:
    names = [name for name in table.frame.columns if name in NUMBER_ROLES and name in table.columns]
    names += [name for name, kind in kinds.items() if kind == "number"]
    distinct = {name: table.distinct(name).alias(table.columns.get(name, name)) for name in names}
    shown: dict[str, DecimalMark | None] = {name: shown_decimal([distinct[name]]) for name in names}
    # A column that fits both marks follows the others, if they agree.
    marks = set(shown.values()) - {None}
    agreed = marks.pop() if len(marks) == 1 else None
    for name in names:
        given = table.frame[name].alias(table.columns.get(name, name))
        if table.name == "items" and given.dtype == pl.String and trade_role(name) == "stock":
            # As an unreadable cell, "out of stock" would count as empty, and so as in stock.
            given = given.replace({cell: "0" for cell in given.drop_nulls().unique() if stock_in_words(cell) == 0})
        decimal = section.decimal or shown[name] or agreed
        numbers = parse_numbers(given, decimal or settled_decimal(distinct[name], table.name, point_is_usual))
        _store(table, name, given, numbers, "number")
        table.decimals[name] = decimal or ("." if point_is_usual else ",")


def _store(table: Table, name: str, given: pl.Series, parsed: pl.Series, what: str) -> None:
    """An unreadable cell costs an attribute its value, and any other column its row."""
    table.frame = table.frame.with_columns(parsed.alias(name))
    if parsed.null_count() == given.null_count():
        return
    unreadable = parsed.is_null() & ~is_missing(given)
    count = int(unreadable.sum())
    if not count:
        return
    fault = (
        f"The column {given.name!r} of {table.origin} has no {what} in {count:,} of its {given.count():,} "
        f"filled cells: {examples(given.filter(unreadable))}."
    )
    if count > _MOST_UNREADABLE * given.count():
        raise DataError(f"{fault} Correct them, or set {setting('ignore', [given.name], table.name)}.")
    if name in table.columns:
        table.leave_out(unreadable, f"unreadable {name}")
    table.notes.append(f"{fault} {'Those rows were left out' if name in table.columns else 'They count as empty'}.")


def _read_attributes(table: Table, kinds: dict[str, AttributeKind]) -> None:
    readers = {"category": to_ids, "list": to_lists, "text": to_text}
    table.frame = table.frame.with_columns(
        readers[kind](table.frame[name]).alias(name) for name, kind in kinds.items() if kind in readers
    )
    table.attributes = kinds
    unify_spellings(table)


def merge_repeats(table: Table) -> None:
    """Leave one row for each id of the users or the items."""
    frame, key = table.frame, TABLES[table.name].required[0]
    merged = frame.select(key).unique()
    if len(merged) == len(frame):
        return
    for column in frame.columns[1:]:
        # One row that asks for discretion is enough.
        values = frame.group_by(key).agg(pl.col(column).any()) if column in _DISCREET else commonest(frame, key, column)
        merged = merged.join(values, on=key, how="left")
    table.left_out["repeated id"] += len(frame) - len(merged)
    table.note_lines(~frame[key].is_first_distinct(), "repeated id")
    table.frame, table.lines = merged, None
