"""A page for each account, to print and take to the call. It needs no script and no network."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from whyrec.batch.calls.accounts import Accounts, accounts, dearest, nameable, stopped
from whyrec.batch.calls.book import OrderBook, date_of, order_book
from whyrec.batch.calls.customers import call_list
from whyrec.batch.calls.purposes import every
from whyrec.batch.calls.queries import AccountsRequest, CallQuery
from whyrec.batch.calls.standing import usual_days
from whyrec.batch.calls.table import CallList, free_file_name, make_folder, plain_cell
from whyrec.batch.workers import Runner
from whyrec.data.reading import Reading
from whyrec.drawing import printable
from whyrec.errors import DataError, QueryError
from whyrec.runtime.atomic import replacing
from whyrec.sources.wording import ago, percent
from whyrec.tabular import Cells, Tabular, paragraphs

# As many as leave the page room for long names and reasons.
PITCHES, BOUGHT, DROPPED, COLUMNS, MONTHS = 5, 8, 5, 6, 24
REASON_LENGTH = 175
_WORTH = ("value_at_stake", "account_margin", "account_value")
Record = Mapping[str, Any]


class Product(NamedTuple):
    title: str
    orders: int
    rhythm: str
    last: str
    spend: float


class Month(NamedTuple):
    label: str
    year: str  # where it begins
    amount: float
    partial: bool  # the data covers only a part of it


@dataclass(frozen=True, repr=False)
class Briefs(Tabular):
    """A page to print for each account: its figures, five pitches, spend by month, what it buys, and what it has
    dropped.
    """

    pages: Mapping[str, Record]  # by user, in the table's order
    notes: tuple[str, ...] = ()

    def to_html(self, user: str | None = None) -> str:
        """One document, with every page or with this user's."""
        return _template().render(pages=list(self.pages.values()) if user is None else [self.pages[user]])

    def to_dict(self, user: str) -> dict[str, Any]:
        """All that this user's page shows."""
        page = dict(self.pages[user])
        page |= {name: [row._asdict() for row in page[name]] for name in ("months", "bought", "dropped")}
        account, *pitches = (
            {name: plain_cell(cell) for name, cell in row.items()} for row in (page["account"], *page["pitches"])
        )
        return page | {"account": account, "pitches": pitches, "notes": list(self.notes)}

    def write(self, path: str | PathLike[str]) -> None:
        """One file if the name ends in .html; else a folder, with a file named for each user."""
        root, files = Path(path), dict[Path, str | None]()
        if root.suffix.lower() in (".html", ".htm"):
            files[root] = None
        else:
            make_folder(root)
            names: set[str] = set()
            files = {root / free_file_name(user, "html", names): user for user in self.pages}
        try:
            for file, user in files.items():
                with replacing(file) as draft:
                    draft.write_text(self.to_html(user), encoding="utf-8")
        except OSError as error:
            raise DataError(f"Cannot write {path}: {error.strerror}. Choose another place, or make room.") from None

    def _cells(self) -> Cells:
        return Cells({"user": str, "html": str}, [(user, self.to_html(user)) for user in self.pages])

    def _drawn(self) -> str:
        """In a frame of its own, or the page's style would spread to the notebook."""
        page = escape(self.to_html(next(iter(self.pages), None)))
        shown = f'<iframe sandbox srcdoc="{page}" style="width:100%;height:45em;border:0;background:#fff"></iframe>'
        return shown + paragraphs([*[f"The first of {len(self):,} pages."] * (len(self) > 1), *self.notes])

    def __len__(self) -> int:
        return len(self.pages)

    def __repr__(self) -> str:
        return f"<whyrec.Briefs: {len(self):,} pages>"


def briefs(runner: Runner, given: CallList, top: int | None, stock: Path | None, reading: Reading) -> Briefs:
    """A call list brings its pitches, and a table of accounts its period. Whichever is not given is made."""
    engine, corpus, book = runner.engine, runner.engine.corpus, order_book(runner.engine)
    if not isinstance(given, CallList) or not given.summary:
        raise QueryError("Briefs are made from what `accounts` or `call_list` returns. Give one of those.")
    if top is not None and top < 1:
        raise QueryError(f"There cannot be {top!r} briefs. Give a whole number from 1 up.")
    openings = given.by_user()
    worth = next((name for name in _WORTH if name in given.columns), "")
    leading = set(sorted(openings, key=lambda user: -(openings[user][0].get(worth) or 0))[:top])
    if not (users := [user for user in openings if user in leading]):
        return Briefs({})
    if isinstance(given, Accounts):
        by_worth = bool(engine.chances.days and len(engine.chances.item_values))
        asked = CallQuery(users=tuple(users), k=PITCHES, worth=by_worth, stock=stock)
        table, calls = given, call_list(runner, asked, users, reading)
    elif stock:
        raise QueryError("A call list's pitches are chosen already. Give `stock` to `call_list`.")
    else:
        table, calls = accounts(engine, AccountsRequest(days=usual_days(book)), None, users), given
    gone = stopped(engine, book)
    kept = ~gone & nameable(engine)[book.habits.item]
    standings, pitches = table.by_user(), calls.by_user()

    def products(pairs: Sequence[int]) -> list[Product]:
        habits = book.habits
        return [
            Product(
                corpus.described(int(habits.item[at])),
                int(habits.orders[at]),
                every(habits.gap[at]).removeprefix("about ") if habits.orders[at] > 1 else "once",
                ago(habits.since[at]),
                float(habits.spend[at]),
            )
            for at in pairs
        ]

    pages = {}
    for user in users:
        place, opening = corpus.users.place(user), openings[user][0]
        bought, dropped = dearest(book, place, kept).tolist(), dearest(book, place, gone).tolist()
        own = pitches.get(user, [])
        pages[user] = {
            "user": user,
            "name": opening.get("name") or corpus.users.title(place),
            "columns": [(name, opening[name]) for name in given.carried[:COLUMNS] if opening[name]],
            "account": standings[user][0],
            "days": table.days,
            "chance_days": engine.chances.days,
            "priced": book.priced,
            "estimated": book.estimated,
            "months": _months(book, place),
            "bought": products(bought[:BOUGHT]),
            "more_bought": len(bought[BOUGHT:]),
            "dropped": products(dropped[:DROPPED]),
            "more_dropped": len(dropped[DROPPED:]),
            "pitches": own[:PITCHES],
            "more_pitches": len(own[PITCHES:]),
        }
    return Briefs(pages, tuple(note for note in (*table.notes, *calls.notes) if note not in given.notes))


def _months(book: OrderBook, user: int) -> list[Month]:
    own = slice(*book.orders.user.searchsorted([user, user + 1]))
    first, last = np.array([book.start, book.today], "M8[D]").astype("M8[M]").astype(int)
    months = book.orders.day[own].astype("M8[D]").astype("M8[M]").astype(int) - first
    amounts, shown = np.bincount(months, book.orders.spend[own], last - first + 1), list[Month]()
    for at in range(max(first, last - MONTHS + 1), last + 1):
        begins, ends = np.array([at, at + 1], "M8[M]").astype("M8[D]").astype(int)
        day, partial = date_of(begins), begins < book.start or ends > book.today + 1
        year = str(day.year) if day.month == 1 or not shown else ""
        shown.append(Month(f"{day:%b}", year, float(amounts[at - first]), bool(partial)))
    return shown


def _short(amount: float) -> str:
    """Four characters or so, to stand over a bar."""
    for mark, unit in (("M", 1e6), ("k", 1e3)):
        if amount >= unit:
            return f"{amount / unit:.{int(amount < 10 * unit)}f}{mark}"
    return f"{amount:.0f}"


def _clauses(reason: str) -> str:
    """As many whole ones as two lines hold."""
    ends = [end.start() for end in re.finditer("[.;] ", reason[: REASON_LENGTH + 2])]
    return reason[: ends[-1]] if len(reason) > REASON_LENGTH and ends else reason


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader("whyrec.batch.calls"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda shown: printable(shown) if type(shown) is str else shown,
    )
    templates.filters |= {
        "whole": "{:,.0f}".format,
        "money": "{:,.2f}".format,
        "units": "{:,.10g}".format,
        "change": "{:+z,.0%}".format,
        "percent": percent,
        "short": _short,
        "clauses": _clauses,
    }
    return templates.get_template("brief.html")
