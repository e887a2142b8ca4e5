"""The console's sessions, which lists went to bound keys, and an index that finds the record that a write repeats."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "whyrec_sessions",
        Column("digest", Text, primary_key=True),
        Column("key", Text, nullable=False),
        Column("expires", Double, nullable=False, index=True),
    )
    op.add_column("whyrec_lists", Column("bound", Boolean))
    op.create_index("ix_whyrec_feedback_pair", "whyrec_feedback", ["person", "item"])
