"""The log's events as columns. The index by person goes, as the one by person and item serves for it."""

from alembic import op
from sqlalchemy import BigInteger, Column, LargeBinary

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.create_table(
        "whyrec_packs",
        Column("span", BigInteger, primary_key=True, autoincrement=False),
        Column("body", LargeBinary, nullable=False),
    )
    op.drop_index("ix_whyrec_feedback_person", "whyrec_feedback")
