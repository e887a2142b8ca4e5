"""Withhold a control group from a batch, and note what each account was or would have been pitched."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import polars as pl

from whyrec.batch.assignments import SHARE, add_assignments, beside, control_of, earlier_assignments
from whyrec.batch.export import format_of
from whyrec.data.values.dates import parse_dates
from whyrec.errors import DataError
from whyrec.experiment import CONTROL, USUAL_CONTROL, HoldbackQuery, group_of, held_back
from whyrec.ranking.engine import Engine

_ACCOUNTS = {"user": str, "group": str, "item": list[str], "purpose": list[str], "owner": str}


class Holdback:
    def __init__(self, engine: Engine, experiment: str, query: HoldbackQuery, previous: Sequence[Path] = ()) -> None:
        """A table that cannot take these lists fails here, before they are made.

        If each week has its own folder, the experiment goes on from the tables beside the `previous` lists.
        """
        if query.assignments:
            format_of(query.assignments)
        self.experiment, self._path, self._forgets = experiment, query.assignments, engine.overlay.forgets
        self._earlier = earlier_assignments(self._path, self.experiment, query.control) if self._path else None
        if self._earlier is None:
            paths = filter(Path.exists, dict.fromkeys(beside(path, experiment) for path in previous))
            tables = [
                own for path in paths if (own := earlier_assignments(path, experiment, query.control)) is not None
            ]
            self._earlier = pl.concat(tables, how="diagonal") if tables else None
        before = None if self._earlier is None else control_of(self._earlier)
        self._shares = held_back(query.control or before or USUAL_CONTROL)
        self._accounts: list[tuple[object, ...]] = []
        self.withheld = 0
        # The lists know nothing after the data's end, so all that comes later may be their doing.
        if engine.corpus.span_days:
            self._day = datetime.fromtimestamp(engine.corpus.now, UTC).date() + timedelta(days=1)
        else:
            self._day = datetime.now(UTC).date()

    def withholds(
        self, user: str, items: Sequence[str], purposes: Sequence[str | None] = (), owner: str | None = None
    ) -> bool:
        """Assign an account that has something to be pitched."""
        group = group_of(user, self.experiment, self._shares)
        self._accounts.append((user, group, list(items), list(purposes) or [None] * len(items), owner))
        self.withheld += group == CONTROL
        return group == CONTROL

    def unmade_pitches(self, days: Collection[date]) -> Iterator[tuple[str, str, date]]:
        """The control group's part of the lists whose data ended on these days: user, item and that day."""
        if self._earlier is not None:
            rows = self._earlier.filter(group=CONTROL)
            for order in ("day-first", "month-first"):  # a spreadsheet may have written them either way
                until = parse_dates(rows["time"], order).dt.date().dt.offset_by("-1d")
                fits = until.is_in(list(days)).fill_null(False)
                yield from rows.select("user", "item", until).filter(fits).drop_nulls().iter_rows()
                rows = rows.filter(~fits)

    def to_frame(self) -> pl.DataFrame:
        rows = pl.DataFrame(self._accounts, _ACCOUNTS, orient="row").explode("item", "purpose")
        share = pl.col("group").replace_strict(self._shares, return_dtype=pl.Float64).alias(SHARE)
        told = [name for name in ("item", "purpose", "owner") if rows[name].count() or name == "item"]
        named = pl.lit(self.experiment).alias("experiment")
        return rows.select("user", "group", pl.lit(self._day).alias("time"), *told, named, share)

    def keep(self, output: Path) -> None:
        """Add to the experiment's table, which lies beside `output` unless it was named."""
        path = self._path or beside(output, self.experiment)
        if output.resolve() in (path.resolve(), *path.resolve().parents):
            raise DataError(f"The callers get {output}, and must not see the assignments. Keep those elsewhere.")
        add_assignments(path, self.to_frame(), self._forgets, self._earlier)
