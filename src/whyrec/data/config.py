"""How a user's files map onto whyrec's tables. Light to import: no Polars here."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from pydantic import Field, SecretStr, model_validator

from whyrec.data.reshaping_config import Encoding, Filter, Lookup, Separator, ValueMaps
from whyrec.data.schema import ID_ROLES, SALE_TESTS, TABLES, AttributeKind
from whyrec.errors import ConfigError, suggestion
from whyrec.options import Options, Texts
from whyrec.rules import Condition

DateOrder = Literal["day-first", "month-first", "year-first"]
DecimalMark = Literal[".", ","]
FLAGS = ("date_order", "decimal")  # settings that the command line has too
Shape = Literal["rows", "lists", "numbered", "grid"]


class TableConfig(Options):
    """Where one table is and how to read it. Whatever is not given is worked out from the file.

    Settings apply in this order: shape, maps, aliases, lookups, filters. Once the events or deals state a `file`,
    `sheet`, `query` or `lookups`, no other file is sought by its contents.
    """

    file: Texts = Field(
        (),
        description="The table's files, folders or patterns, relative to the data folder; `[]` if there is no such "
        "table. A row counts as often as the file that has it most, compared by value. Files with a time "
        "or an order number are compared on that, ids, kinds, quantities and ratings alone, and the "
        "fullest or latest copy stays. The Parquet parts of one write are not compared.",
    )
    sheet: Texts | None = Field(
        None,
        description="A workbook's sheet, or several that make one table. Cells are read by value, not as displayed; a "
        "merged cell fills only its first row, and hidden rows and columns are read.",
    )
    column_order: Texts = Field(
        (), description="The names of the columns of a file that has no header. With one name, each line is a list."
    )
    query: str | None = Field(None, description="A SQL query that gives the table's rows.")
    url: SecretStr | None = Field(
        None,
        description="The SQLAlchemy URL of the database to query. It appears in no model file or message. Write an "
        "`@` in a password as `%40`.",
    )
    url_env: str | None = Field(None, description="The environment variable that holds that URL.")
    columns: dict[str, Texts] = Field(
        default_factory=dict,
        description="whyrec's name for a column -> its name in the file; several for an id. Its parts are then "
        "joined, as in `2026|17`. `[]` says that there is no such column.",
    )
    shape: Shape | None = Field(
        None,
        description="Whether a row has one item, a list, numbered columns or a grid. A list is like `Cup; Pot`, `Cup "
        "+ Pot`, `2× Cup, 1× Pot` or JSON; numbered columns are like `Product 1`, `Qty 1`. A grid has a "
        "row for each customer and a column for each product, and its cells are quantities, or ratings if "
        "they crowd at 4 and 5.",
    )
    unpack: Texts = Field(
        (),
        description="The columns of lists, or the names that numbered columns share. Unpacking adds `Row number` and "
        "`Count in list`, and for a grid `Column name` and `Cell value`.",
    )
    fill_down: Texts | None = Field(None, description="Columns in which an empty cell continues the row above.")
    no_user: Texts | None = Field(
        None,
        description="Ids that stand for nobody, such as Guest. By default those, and a `0`, `9999` or very frequent "
        "id that stands apart from the others.",
    )
    date_order: DateOrder | None = Field(None, description="How to read dates such as 03/04/2026.")
    time_zones: dict[str, float] = Field({}, description="A zone's abbreviation, such as CST -> hours ahead of UTC.")
    decimal: DecimalMark | None = Field(None, description="The decimal mark in numbers such as 1,200.")
    attributes: dict[str, AttributeKind] = Field(
        default_factory=dict,
        description="A column -> its kind: category, list, number or text. By default it is a number if 98% of its "
        "values are, with no leading zeros; a text if they average eight words; and a list if cells are "
        "like `a;b`, `a|b` or JSON.",
    )
    ignore: Texts = Field((), description="Columns to leave unread.")
    only: Texts | None = Field(None, description="The only columns that become attributes.")
    separator: Separator | None = Field(None, description="The character between a text file's columns.")
    encoding: Encoding | None = Field(
        None,
        description="A text file's encoding, if it is guessed wrongly. UTF-8, UTF-16, UTF-32 and the code pages of "
        "Windows are guessed.",
    )
    maps: ValueMaps = Field(
        default_factory=dict,
        description='A column -> a value in it -> its replacement. Whole cells are replaced, once each, and `""` is '
        "the empty cell.",
    )
    lookups: tuple[Lookup, ...] = Field((), description="Columns to fetch from other files, in this order.")
    filters: tuple[Filter, ...] = Field((), description="Tests that a row must pass.")

    def updated(self, settings: Mapping[str, Any]) -> Self:
        """With these settings too. What is stated of a column stands; lists of columns and lookups grow."""
        merged = self.model_dump(exclude_unset=True)
        for key, value in settings.items():
            if key in ("columns", "maps", "attributes"):
                value = {**value, **merged.get(key, {})}
            merged[key] = (*merged.get(key, ()), *value) if key in ("ignore", "lookups") else value
        return self.model_validate(merged)

    @model_validator(mode="before")
    @classmethod
    def _url_is_text(cls, given: object) -> object:
        """Said here, since the usual message would quote the value, password and all."""
        url = given.get("url") if isinstance(given, dict) else None
        if isinstance(given, str) or not isinstance(url, str | SecretStr | None):
            raise ValueError('A table takes a section of settings, such as file = "orders.csv" or url = "...".')
        return given

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        urls = bool(self.url) + bool(self.url_env)
        if urls != bool(self.query) or (self.query and self.file):
            raise ValueError("To read from a database, give `query`, one of `url` and `url_env`, and no `file`.")
        if self.url_env and not self.url_env.isidentifier():
            raise ValueError("`url_env` takes the name of an environment variable. A URL itself goes in `url`.")
        return self


class DealsConfig(TableConfig):
    detect_leaks: bool = Field(
        True,
        description="Leave out the columns that a request cannot know or use: one that differs among a deal's rows, "
        "counts them, tells won from lost with 95% accuracy, is filled for one outcome only, is named "
        "like a rank or a final value, is another date, or is nearly unique to each deal. The tests on "
        "the outcome need 15 won and 15 lost rows.",
    )
    keep_columns: Texts = Field((), description="Columns that stay attributes of a deal in any case.")


class SensitiveConfig(Options):
    """What must not serve as evidence or be named. An item is marked if any one entry covers it.

    An unknown id, field, value or attribute stops the fit, as does a column named nearly `sensitive`: either would
    leave something exposed.
    """

    items: Texts = Field((), description="Ids of sensitive items.")
    where: dict[str, Condition] = Field({}, description="Conditions on items, each of which marks those that meet it.")
    attributes: Texts = Field(
        (),
        description="Attributes to leave out, of any table. `tag` is all the tags. One can still mark items through "
        "`where`; if it is dropped by its name, list it in `allow_sensitive` too.",
    )


class DataConfig(Options):
    """One section for each table, and the choices that apply to all of them."""

    events: TableConfig = Field(TableConfig(), description="Who bought, used or rated what.")
    users: TableConfig = Field(TableConfig(), description="One row for each customer or person.")
    items: TableConfig = Field(TableConfig(), description="One row for each product or partner.")
    deals: DealsConfig = Field(DealsConfig(), description="Deals that partners won or lost.")
    links: TableConfig = Field(TableConfig(), description="Who knows whom.")
    tags: TableConfig = Field(TableConfig(), description="Tags put on items.")
    opinions: TableConfig = Field(TableConfig(), description="Praise and blame for items' features.")
    columns: dict[str, Texts] = Field(
        {}, description="As in a section, for the events or deals. For another table, a key is like users.title."
    )
    date_order: DateOrder | None = Field(None, description="The order of day and month, in every table.")
    decimal: DecimalMark | None = Field(None, description="The decimal mark, in every table.")
    aliases: str | None = Field(
        None,
        description="A table of spellings and their names, relative to the data folder. A cell that is exactly a "
        "`spelling` becomes its `name`, in every table, and queries may use either. Chains, and spellings "
        "with no letter, are errors.",
    )
    not_products: Texts | None = Field(
        None,
        description="Ids of items to leave out; by default, postage and fees. A charge that a stated list lacks is "
        "kept, but stays out of reasons, call lists, and lists by worth or with reorders, unless `only` "
        "names it.",
    )
    allow_sensitive: Texts = Field(
        (), description="Columns to use although they are named like protected traits or personal details."
    )
    sensitive: SensitiveConfig = Field(SensitiveConfig(), description="Items and attributes to treat with discretion.")

    def section(self, table: str) -> TableConfig:
        section: TableConfig = getattr(self, table)
        return section

    def flagged(self, table: str, is_main: bool) -> TableConfig:
        """The section, with what the command line says of it. Bare keys of `columns` are for the main table."""
        named = {key.rpartition(".")[::2]: names for key, names in self.columns.items()}
        own = {role: names for (owner, role), names in named.items() if owner == table or (is_main and not owner)}
        section = self.section(table)
        if fault := _fault_of(table, own):
            raise ConfigError(fault)
        shared = self.model_dump(include=set(FLAGS), exclude_none=True)
        return section.model_copy(update=shared | ({"columns": {**section.columns, **own}} if own else {}))

    @model_validator(mode="after")
    def _known_columns(self) -> Self:
        for table in {key.partition(".")[0] for key in self.columns if "." in key} - TABLES.keys():
            raise ValueError(f"`columns` names the table {table!r}. {suggestion(table, TABLES)}")
        for fault in filter(None, (_fault_of(table, self.section(table).columns) for table in TABLES)):
            raise ValueError(fault)
        return self


def _fault_of(table: str, columns: Mapping[str, tuple[str, ...]]) -> str | None:
    schema = TABLES[table]
    for role, names in columns.items():
        if role not in schema.roles:
            return (
                f"{table}.columns cannot map {role!r}: whyrec's name goes on the left and the "
                f"file's on the right. {suggestion(role, schema.roles)}"
            )
        is_needed = role in schema.required and role != "won"
        if (is_needed and not names) or (len(names) > 1 and role not in (*ID_ROLES, *SALE_TESTS)):
            return f"{table}.columns.{role} names {len(names)} columns. Name one; only an id may be several."
    return None


def setting(key: str, value: str | Iterable[str], table: str | None = None) -> str:
    """Words for a message: the line that a user should write, and where it goes."""
    written = json.dumps(value if isinstance(value, str) else list(value), ensure_ascii=False)
    place = f"under [{table}] in" if table else "at the top of"
    flag = f" (or pass --{key.replace('_', '-')} {value})" if key in FLAGS else ""
    return f"{key} = {written} {place} whyrec.toml{flag}"
