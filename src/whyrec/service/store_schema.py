"""Bring a database's tables up to date."""

import threading
from pathlib import Path

from sqlalchemy import Connection, column, func, inspect, select, table

from whyrec.errors import ConfigError
from whyrec.service.store_database import Database
from whyrec.service.store_tables import REVISION, REVISION_TABLE

_ADVISORY_LOCK = int.from_bytes(b"whyrec")
_alembic = threading.Lock()  # its context is global


def migrate(database: Database) -> None:
    """All or nothing. Of several processes that start together, one migrates while the others wait."""
    with database.reading() as connection:
        if _revision(connection) == REVISION:
            return
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    with _alembic, database.transaction() as connection:
        if not database.file:
            connection.exec_driver_sql("SET LOCAL statement_timeout = 0")
            connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        if (found := _revision(connection)) not in (None, *known):
            raise ConfigError(
                f"The store has schema {found}, from a newer whyrec; this one knows up to {REVISION}. Upgrade whyrec."
            )
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(REVISION_TABLE):
        return None
    found: str | None = connection.scalar(select(table(REVISION_TABLE, column("version_num"))))
    return found
