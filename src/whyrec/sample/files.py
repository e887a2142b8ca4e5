"""The marketplace as CSV files."""

from os import PathLike
from pathlib import Path

from whyrec.errors import DataError
from whyrec.sample.generate import marketplace

README = """\
This data is generated (by whyrec.sample, seed {seed}). Every company, product and review is invented,
and the patterns are planted, so it says nothing about how accurate a recommender is.

apps/      accounts that view, install and review apps: users, items, events, links, tags
partners/  companies that ask partners for help with deals: users, items, deals, events
wholesale/ a supplier with prices, repeat orders and account owners: users, items, events
pipeline/  the partners' deals as a CRM exports them, with the latest still open: users, items, deals

A list in a cell is written a;b. In partners/events.csv, `user` is always the company that asked
and `item` the partner that was asked.
"""


def write(folder: str | PathLike[str], seed: int = 0) -> None:
    """Save the marketplace in a folder for each data set, beside a README.txt.

    Writing the same sample again is harmless. If any file is there with other contents,
    nothing is written: it may be someone's real data.
    """
    root = Path(folder)
    contents = {root / "README.txt": README.format(seed=seed).encode()}
    for data_set, tables in marketplace(seed).items():
        for name, table in tables.items():
            text = table.write_csv(datetime_format="%Y-%m-%d %H:%M:%S")
            contents[root / data_set / f"{name}.csv"] = text.encode()

    try:
        missing = [path for path, content in contents.items() if not _already_holds(path, content)]
        for path in missing:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents[path])
    except OSError as error:
        raise DataError(f"Cannot write the sample to {root}: {error.strerror}. Choose another folder.") from error


def _already_holds(path: Path, content: bytes) -> bool:
    if not path.exists():
        return False
    if path.read_bytes() != content:
        raise DataError(
            f"{path} exists and differs from the sample, so nothing was written. "
            "Choose another folder, or move that file away."
        )
    return True
