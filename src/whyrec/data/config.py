"""How a user's files map onto whyrec's tables. Light to import: no Polars here."""

import json
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from whyrec.data.reshaping_config import Encoding, Filter, Lookup, Separator, ValueMaps
from whyrec.data.schema import ID_ROLES, TABLES, AttributeKind
from whyrec.errors import suggestion
from whyrec.options import Options, Texts
from whyrec.rules import Condition

DateOrder = Literal["day-first", "month-first", "year-first"]
DecimalMark = Literal[".", ","]


class TableConfig(Options):
    """Where one table is and how to read it. Whatever is not given is worked out from the file."""

    file: Texts = Field((), description="The table's files, folders or patterns, relative to the data folder.")
    sheet: Texts | None = Field(None, description="A workbook's sheet, or several that make one table.")
    column_order: Texts = Field((), description="The names of the columns of a file that has no header.")
    query: str | None = Field(None, description="A SQL query that gives the table's rows.")
    url: SecretStr | None = Field(None, description="The SQLAlchemy URL of the database to query.")
    url_env: str | None = Field(None, description="The environment variable that holds that URL.")
    columns: dict[str, Texts] = Field(
        default_factory=dict, description="whyrec's name for a column -> its name in the file; several for an id."
    )
    date_order: DateOrder | None = Field(None, description="How to read dates such as 03/04/2026.")
    time_zones: dict[str, float] = Field({}, description="A zone's abbreviation, such as CST -> hours ahead of UTC.")
    decimal: DecimalMark | None = Field(None, description="The decimal mark in numbers such as 1,200.")
    attributes: dict[str, AttributeKind] = Field(
        default_factory=dict, description="A column -> its kind: category, list, number or text."
    )
    ignore: Texts = Field((), description="Columns to leave unread.")
    only: Texts | None = Field(None, description="The only columns that become attributes.")
    separator: Separator | None = Field(None, description="The character between a text file's columns.")
    encoding: Encoding | None = Field(None, description="A text file's encoding, if it is guessed wrongly.")
    maps: ValueMaps = Field(default_factory=dict, description="A column -> a value in it -> its replacement.")
    lookups: tuple[Lookup, ...] = Field((), description="Columns to fetch from other files, in this order.")
    filters: tuple[Filter, ...] = Field((), description="Tests that a row must pass.")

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
    detect_leaks: bool = Field(True, description="Leave out the columns that a request cannot know or use.")
    keep_columns: Texts = Field((), description="Columns that stay attributes of a deal in any case.")


class SensitiveConfig(Options):
    """What must not serve as evidence or be named. An item is marked if any one entry covers it."""

    items: Texts = Field((), description="Ids of sensitive items.")
    where: dict[str, Condition] = Field({}, description="Conditions on items, each of which marks those that meet it.")
    attributes: Texts = Field((), description="Attributes to leave out, of any table.")


class DataConfig(Options):
    """One section for each table, and the choices that apply to all of them."""

    events: TableConfig = Field(TableConfig(), description="Who bought, used or rated what.")
    users: TableConfig = Field(TableConfig(), description="One row for each customer or person.")
    items: TableConfig = Field(TableConfig(), description="One row for each product or partner.")
    deals: DealsConfig = Field(DealsConfig(), description="Deals that partners won or lost.")
    links: TableConfig = Field(TableConfig(), description="Who knows whom.")
    tags: TableConfig = Field(TableConfig(), description="Tags put on items.")
    opinions: TableConfig = Field(TableConfig(), description="Praise and blame for items' features.")
    aliases: str | None = Field(None, description="A table of spellings and their names, relative to the data folder.")
    not_products: Texts = Field((), description="Ids of items to leave out of every table, such as postage.")
    allow_sensitive: Texts = Field(
        (), description="Columns to use although they are named like protected traits or personal details."
    )
    sensitive: SensitiveConfig = Field(SensitiveConfig(), description="Items and attributes to treat with discretion.")

    def section(self, table: str) -> TableConfig:
        section: TableConfig = getattr(self, table)
        return section

    @model_validator(mode="after")
    def _known_columns(self) -> Self:
        for table, schema in TABLES.items():
            for role, names in self.section(table).columns.items():
                if role not in schema.roles:
                    raise ValueError(
                        f"{table}.columns cannot map {role!r}: whyrec's name goes on the left and the "
                        f"file's on the right. {suggestion(role, schema.roles)}"
                    )
                if not names or (len(names) > 1 and role not in ID_ROLES):
                    raise ValueError(
                        f"{table}.columns.{role} names {len(names)} columns. Name one; only an id may be "
                        "made of several."
                    )
        return self


def setting(key: str, value: str | Iterable[str], table: str | None = None) -> str:
    """Words for a message: the line that a user should write, and where it goes."""
    written = json.dumps(value if isinstance(value, str) else list(value), ensure_ascii=False)
    place = f"under [{table}] in" if table else "at the top of"
    return f"{key} = {written} {place} whyrec.toml"
