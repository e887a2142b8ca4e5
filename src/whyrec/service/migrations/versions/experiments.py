"""Experiments, each user's assignment, and the group of each served list."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Text

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "whyrec_experiments",
        Column("name", Text, primary_key=True),
        Column("shares", Text, nullable=False),
        Column("models", Text, nullable=False),
        Column("head", BigInteger, nullable=False),
    )
    op.create_table(
        "whyrec_assignments",
        Column("experiment", Text, primary_key=True),
        Column("person", Text, primary_key=True, index=True),
        Column("owner", Text, nullable=False),
        Column("variant", Text, nullable=False),
        Column("time", Double, nullable=False),
        Column("items", Text, nullable=False),
        Column("known", Boolean, nullable=False),
    )
    for name in ("experiment", "variant", "items"):
        op.add_column("whyrec_lists", Column(name, Text))
