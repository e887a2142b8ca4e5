"""Alembic runs this inside the transaction that `store_schema.migrate` has opened and locked."""

from alembic import context

from whyrec.service.store_tables import REVISION_TABLE

context.configure(context.config.attributes["connection"], version_table=REVISION_TABLE, transactional_ddl=True)
context.run_migrations()
