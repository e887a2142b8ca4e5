"""The files that say whom a batch is for."""

from pathlib import Path

from whyrec.data.files import read_text_table
from whyrec.data.roster import Roster
from whyrec.data.schema import TABLES, name_key
from whyrec.errors import DataError, QueryError


def read_users(path: Path, known: Roster) -> list[str]:
    """The ids in a table's user column, or in a bare list of ids; each once, in the file's order."""
    table = read_text_table(path)
    by_key = {name_key(column): column for column in table.columns}
    column = next((by_key[key] for key in TABLES["users"].roles["user"] if key in by_key), None)
    if column is None and table.width > 1:
        raise DataError(
            f"{path.name} has no column of user ids among {', '.join(table.columns)}. Name it 'user'."
        )
    ids = table[column or table.columns[0]].drop_nulls().to_list()
    if column is None:
        ids.insert(0, table.columns[0])
    if not ids:
        raise DataError(f"{path.name} lists no users. Add their ids, or leave --users out to serve all.")
    places: list[int] = []
    faults: list[str] = []
    for id_ in dict.fromkeys(ids):
        if known.find(id_) is None and faults:  # one suggestion is enough, and each takes a search
            faults.append(id_)
            continue
        try:
            places.append(known.place(id_))
        except QueryError as error:
            faults.append(str(error))
    if faults:
        more = f" {len(faults) - 1:,} more of its ids are unknown too." * (len(faults) > 1)
        raise QueryError(f"In {path.name}: {faults[0]}{more}")
    return [known.ids[place] for place in dict.fromkeys(places)]
