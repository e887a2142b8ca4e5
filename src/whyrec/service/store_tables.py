"""The store's tables. A change needs a new file in `migrations/versions` and a new `REVISION`; old files stay."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

REVISION = "4"
REVISION_TABLE = "whyrec_schema"
metadata = MetaData()

# One row. Every write locks it first, so the log's numbers become visible in order.
state = Table(
    "whyrec_state",
    metadata,
    Column("id", Text, primary_key=True),
    Column("salt", Text, nullable=False),
    Column("head", BigInteger, nullable=False),
    Column("keyed", Boolean, nullable=False),
)

# Columns that are searched hold digests of ids, which have a fixed length and stay out of the database's own logs.
log = Table(
    "whyrec_feedback",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("type", Text, nullable=False, index=True),
    Column("person", Text),
    Column("item", Text, index=True),
    Column("record", Text, nullable=False),
    Column("key", Text, index=True, unique=True),
    Column("fingerprint", Text),
    Column("connection", BigInteger),
    Index("ix_whyrec_feedback_pair", "person", "item"),
)

# The log's events again, as columns, for a quick start. A row can always be made anew from the log.
packs = Table(
    "whyrec_packs",
    metadata,
    Column("span", BigInteger, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)

erased = Table("whyrec_erased", metadata, Column("person", Text, primary_key=True))

connections = Table(
    "whyrec_connections",
    metadata,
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

lists = Table(
    "whyrec_lists",
    metadata,
    Column("id", Text, primary_key=True),
    Column("time", Double, nullable=False, index=True),
    Column("owner", Text),
    Column("version", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Column("bound", Boolean),
    Column("experiment", Text),
    Column("variant", Text),
    Column("items", Text),  # of a list in an experiment, as JSON
)

experiments = Table(
    "whyrec_experiments",
    metadata,
    Column("name", Text, primary_key=True),
    Column("shares", Text, nullable=False),  # by group, as JSON
    Column("models", Text, nullable=False),  # the files of its variants, as JSON, so that erasure finds them
    Column("head", BigInteger, nullable=False),  # the log's, when it began
)

# Each user's first list in an experiment. It outlasts the list's own record.
assignments = Table(
    "whyrec_assignments",
    metadata,
    Column("experiment", Text, primary_key=True),
    Column("person", Text, primary_key=True, index=True),
    Column("owner", Text, nullable=False),
    Column("variant", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("items", Text, nullable=False),
    Column("known", Boolean, nullable=False),
)

named = Table(
    "whyrec_list_people",
    metadata,
    Column("list", Text, primary_key=True),
    Column("person", Text, primary_key=True, index=True),
)

keys = Table(
    "whyrec_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, index=True, unique=True),
    Column("name", Text),
    Column("scopes", Text, nullable=False),
    Column("owner", Text),
    Column("created", Double, nullable=False),
    Column("revoked", Double),
)

sessions = Table(
    "whyrec_sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("key", Text, nullable=False),
    Column("expires", Double, nullable=False, index=True),
)
