"""The table of an experiment's groups that a call list keeps, and the marker by which erasure finds it."""

import glob
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl
import polars.selectors as cs

from whyrec.batch.calls.spelled_ids import Finder
from whyrec.batch.export import write_table
from whyrec.corpus.entities import Entities
from whyrec.data.formats.files import read_text_table
from whyrec.data.values.cells import by_distinct
from whyrec.errors import DataError
from whyrec.experiment import CONTROL
from whyrec.runtime.atomic import alone_in, replacing

ENDING = ".assignments.csv"
SHARE = "planned_share"
KEYS = ("user", "group", "time")


def beside(output: Path, experiment: str) -> Path:
    """Never inside a folder of lists, which goes to the callers."""
    return (output.resolve() if output.name in ("", "..") else output).parent / f"{experiment}{ENDING}"


def as_written(table: pl.DataFrame) -> pl.DataFrame:
    """A table of text, without the apostrophes that keep a spreadsheet from running a cell."""
    quoted = [column.name for column in table if column.str.starts_with("'").any()]
    return table.with_columns(cs.by_name(quoted).str.replace(r"^'(\s*[=+\-@])", "$1"))


def in_one_case(groups: pl.Series) -> pl.Series:
    """`Treated` and `TREATED` are one group, and any `Control` is the baseline."""

    def spelled(names: pl.Series) -> pl.Series:
        key, name = pl.first().str.to_lowercase(), pl.first()
        return names.to_frame().select(pl.when(key == CONTROL).then(key).otherwise(name.max().over(key))).to_series()

    return by_distinct(groups, spelled).alias(groups.name)


def planned_share() -> pl.Expr:
    """As a number, though a spreadsheet made it `0,3` or `30%`."""
    number = pl.col(SHARE).str.strip_chars("% ").str.replace(",", ".").cast(pl.Float64, strict=False)
    return pl.when(pl.col(SHARE).str.ends_with("%")).then(number / 100).otherwise(number)


def earlier_assignments(path: Path, experiment: str, control: float | None) -> pl.DataFrame | None:
    """The table so far, if there is one. It must be of the same experiment, with the same share held back."""
    if not path.exists():
        _folder_of(path)
        return None
    table = own_table(path)
    if others := sorted(set(table["experiment"].drop_nulls()) - {experiment}):
        raise DataError(f"{path} belongs to the experiment {others[0]}. Give each experiment its own file.")
    if control is not None and abs((before := control_of(table) or control) - control) > 1e-9:
        raise DataError(
            f"{experiment} began with --control {before:g}, says {path}, and another share would move accounts "
            "between the groups. Keep that share, or start an experiment with a new name."
        )
    return table


def own_table(path: Path) -> pl.DataFrame:
    """One that a batch wrote. It may have been through a spreadsheet since."""
    table = as_written(read_text_table(path))
    if lacking := [name for name in (*KEYS, "item", "experiment", SHARE) if name not in table.columns]:
        raise DataError(f"{path} has no column {lacking[0]!r}, so it is no table of assignments. Move it away.")
    return table.with_columns(in_one_case(table["group"]))


def control_of(table: pl.DataFrame) -> float | None:
    """The share that was to be held back."""
    share = planned_share()
    found = table.select(pl.when(pl.col("group") == CONTROL).then(share).otherwise(1 - share).round(9)).to_series()
    return next(iter(found.drop_nulls()), None)


def control_group(table: pl.DataFrame, users: Entities) -> set[int]:
    """The places of those who were held back."""
    found = map(Finder(users).find, table.filter(group=CONTROL)["user"].unique())
    return {place for place in found if place is not None}


def add_assignments(
    path: Path, new: pl.DataFrame, is_erased: Callable[[str], bool], carried: pl.DataFrame | None = None
) -> None:
    """Earlier rows stay, but for those of people who were erased. Making the same list again adds none.

    A new file begins with the rows that are `carried` over from another.
    """
    if new.is_empty():
        return
    text = new.cast(pl.String)
    with alone_in(_folder_of(path)):
        there = earlier_assignments(path, new["experiment"][0], control_of(text))
        if (earlier := carried if there is None else there) is not None:
            text = pl.concat([_without(earlier, is_erased), text], how="diagonal")
        _write(path, text.unique(["user", "time", "item"], keep="first", maintain_order=True))


def erase_from(path: Path, is_erased: Callable[[str], bool], partner: str | None = None) -> int:
    """Returns how many rows went. Others' rows stay even if they pitch the erased `partner`, but lose that pitch."""
    with alone_in(_folder_of(path)):
        table = as_written(read_text_table(path))
        if not {"user", "item"} <= set(table.columns):
            raise DataError(f"{path} has lost its column 'user' or 'item'. Mend or delete it, and erase again.")
        kept = _without(table, is_erased)
        if partner is not None:
            kept = kept.with_columns(pl.when(pl.col("item") != partner).then("item"))
        if not kept.equals(table):
            _write(path, kept)
    return table.height - kept.height


def mark(model: Path, table: Path) -> bool:
    """Leave the table's path beside the model, if that folder can be written."""
    model, place = model.resolve(), os.fsencode(table.resolve())
    try:
        with replacing(model.with_name(f".{model.name}.{hashlib.sha256(place).hexdigest()[:8]}.experiment")) as draft:
            draft.write_bytes(place)
    except OSError:
        return False
    return True


def marked(model: Path) -> list[Path]:
    """The tables that this model's lists went into, whether or not they are still there."""
    model, tables = model.resolve(), []
    for marker in sorted(model.parent.glob(f".{glob.escape(model.name)}.{'?' * 8}.experiment")):
        with suppress(OSError):
            tables.append(Path(os.fsdecode(marker.read_bytes())))
    return tables


def known_tables(model: Path, output: Path | None = None) -> Iterator[tuple[Path, pl.DataFrame]]:
    """Those that are marked or lie beside `output`, if they can be read and have rows."""
    near = sorted(beside(output, "").parent.resolve().glob(f"*{ENDING}")) if output else []
    for path in filter(Path.exists, dict.fromkeys([*marked(model), *near])):
        with suppress(DataError):
            if (table := own_table(path).drop_nulls("experiment")).height:
                yield path, table


def _folder_of(path: Path) -> Path:
    """To lock it: two lists, or a list and an erasure, would each write back what it had read."""
    if not (folder := path.resolve().parent).is_dir():
        raise DataError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    return folder


def _without(table: pl.DataFrame, is_erased: Callable[[str], bool]) -> pl.DataFrame:
    gone = [user for user in table["user"].drop_nulls().unique() if is_erased(user)]
    return table.filter(~pl.col("user").is_in(gone).fill_null(False))


def _write(path: Path, table: pl.DataFrame) -> None:
    write_table(path, dict.fromkeys(table.columns, str), table.iter_rows())
