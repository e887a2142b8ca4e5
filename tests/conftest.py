"""Markers, and models that many tests read. None of them can be changed by asking."""

import pytest

import whyrec
from tests.helpers import baskets, table
from tests.postgres import postgres_server, postgres_url  # noqa: F401
from whyrec import sample

QUICK_SEEDS = 4  # of a property test; the others count as slow
NETWORKS = ("relevance", "logistic", "wide_and_deep", "din")
# A test gets its marker from what it uses: a fixture, a parameter by which a fixture chooses, or its class's source.
MARKED_BY = {
    "browser": {"browser"},
    "cluster": {"cluster"},
    "postgres": {"postgres_server", "postgres", "postgresql"},
    "slow": {"evaluated_apps", "evaluated_partners", "saved_demo", "worlds", *NETWORKS},
}


def pytest_itemcollected(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if parameters.get("seed", 0) >= QUICK_SEEDS:
        item.add_marker("slow")
    used = {*item.fixturenames, *(value for value in parameters.values() if isinstance(value, str))}
    used.add(getattr(item.cls, "source_name", None))
    for marker, signs in MARKED_BY.items():
        if used & signs:
            item.add_marker(marker)


@pytest.fixture(scope="session")
def marketplace():
    return sample.marketplace(accounts=200)


@pytest.fixture(scope="session")
def apps(marketplace):
    return whyrec.fit(**marketplace["apps"])


@pytest.fixture(scope="session")
def partners(marketplace):
    return whyrec.fit(**marketplace["partners"])


@pytest.fixture(scope="session")
def shop_tables():
    """From a, with 6 buyers, down to f, with 1. Nobody has bought z, and `new` has bought nothing."""
    return {
        "events": baskets("ann:a bob:a,b cy:a,b,c di:a,b,c,d ed:a,b,c,d,e flo:a,b,c,d,e,f"),
        "users": table("user region", ("ann", "north"), ("bob", "south"), ("new", "south")),
        "items": table(
            "item title category region weight",
            ("a", "Anvil", "tools", "north", 60),
            ("b", "Brush", "tools", "south", 50),
            ("c", "Chisel", "tools", "north", 40),
            ("d", "Daisy", "plants", "south", 30),
            ("e", "Elm", "plants", "north", 20),
            ("f", "Fudge", "food", "south", 10),
            ("z", "Zinnia", "plants", "south", None),
        ),
    }


@pytest.fixture(scope="session")
def shop(shop_tables):
    return whyrec.fit(**shop_tables)


@pytest.fixture(scope="session")
def bestsellers(shop_tables):
    """Ranks a to f for everyone, so what a rule does can be worked out by eye."""
    return whyrec.fit(**shop_tables, sources=["popular"])
