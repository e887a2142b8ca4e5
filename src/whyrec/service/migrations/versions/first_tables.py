"""The log, connections, served lists and keys."""

from secrets import token_hex

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    state = op.create_table(
        "whyrec_state",
        Column("id", Text, primary_key=True),
        Column("salt", Text, nullable=False),
        Column("head", BigInteger, nullable=False),
        Column("keyed", Boolean, nullable=False),
    )
    op.bulk_insert(state, [{"id": token_hex(8), "salt": token_hex(16), "head": 0, "keyed": False}])
    op.create_table(
        "whyrec_feedback",
        Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
        Column("type", Text, nullable=False, index=True),
        Column("person", Text, index=True),
        Column("item", Text, index=True),
        Column("record", Text, nullable=False),
        Column("key", Text, index=True, unique=True),
        Column("fingerprint", Text),
        Column("connection", BigInteger),
    )
    op.create_table("whyrec_erased", Column("person", Text, primary_key=True))
    op.create_table(
        "whyrec_connections",
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("person", Text, nullable=False, index=True),
        Column("item", Text, nullable=False, index=True),
        Column("company", Text, nullable=False),
        Column("partner", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("requested", Double, nullable=False),
        Column("answered", Double),
        Column("company_rating", Double),
        Column("partner_rating", Double),
    )
    op.create_table(
        "whyrec_lists",
        Column("id", Text, primary_key=True),
        Column("time", Double, nullable=False, index=True),
        Column("owner", Text),
        Column("version", Text, nullable=False),
        Column("body", LargeBinary, nullable=False),
    )
    op.create_table(
        "whyrec_list_people",
        Column("list", Text, primary_key=True),
        Column("person", Text, primary_key=True, index=True),
    )
    op.create_table(
        "whyrec_keys",
        Column("id", Text, primary_key=True),
        Column("digest", Text, nullable=False, index=True, unique=True),
        Column("name", Text),
        Column("scopes", Text, nullable=False),
        Column("owner", Text),
        Column("created", Double, nullable=False),
        Column("revoked", Double),
    )
