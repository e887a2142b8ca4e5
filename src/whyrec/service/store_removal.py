"""Take a person's rows out, and leave none of their bytes in a SQLite file.

SQLite zeroes what it deletes. But to keep its pages full it then moves the rows nearby, and leaves their old copies
behind, beyond the reach of a later erasure. Only VACUUM clears those, and it holds up every write for as long as it
takes to copy the file. So the large tables are only appended to and overwritten in place, and small ones are rebuilt.
"""

from sqlalchemy import Column, ColumnElement, Connection, Delete, LargeBinary, Table, Text, cast, func


def blank(writing: Connection, table: Table, which: ColumnElement[bool]) -> int:
    """On SQLite the rows stay, at the same size: their text is spaces or noise, and their bytes are zeros."""
    if writing.dialect.name != "sqlite":
        return writing.execute(table.delete().where(which)).rowcount
    fillers = {own.name: _filler(own) for own in table.columns if isinstance(own.type, Text | LargeBinary)}
    return writing.execute(table.update().where(which).values(fillers)).rowcount


def _filler(column: Column[object]) -> ColumnElement[object]:
    size = func.length(cast(column, LargeBinary))
    if isinstance(column.type, LargeBinary):
        return func.zeroblob(size)
    if column.unique or column.name in ("id", "person"):  # it may have to differ from all others
        return func.substr(func.hex(func.randomblob(size)), 1, size)
    return func.substr(func.replace(func.hex(func.zeroblob(size)), "00", " "), 1, size)


def remove(writing: Connection, deletion: Delete) -> int:
    """For a small table whose rows change their size."""
    count, name = writing.execute(deletion).rowcount, deletion.table.description
    if count and writing.dialect.name == "sqlite":
        writing.exec_driver_sql(f"CREATE TEMPORARY TABLE kept AS SELECT * FROM {name}")
        writing.exec_driver_sql(f"DELETE FROM {name}")
        writing.exec_driver_sql(f"INSERT INTO {name} SELECT * FROM kept")
        writing.exec_driver_sql("DROP TABLE kept")
    return count
