import numpy as np
import pytest

import whyrec
from tests.cli.conftest import run  # noqa: F401
from tests.helpers import table


@pytest.fixture(scope="session")
def sales():
    """A flat file with repeats, whose titles, colours and regions must move to items and users."""
    dice = np.random.default_rng(0)
    users = dice.integers(150, size=1800).tolist()
    items = [int(20 * dice.random() ** 2) + 20 * (user % 2) for user in users]
    return table(
        "user item day price title colour region",
        *(
            (f"u{user}", f"i{item}", day / 10, 1.0 + item, f"Thing {item}", f"c{item % 3}", f"r{user % 2}")
            for day, (user, item) in enumerate(zip(users, items, strict=True))
        ),
    )


@pytest.fixture(scope="session")
def evaluated_apps(marketplace):
    return whyrec.evaluate(**marketplace["apps"], max_users=60)


@pytest.fixture(scope="session")
def evaluated_partners(marketplace):
    return whyrec.evaluate(**marketplace["partners"], max_users=60)
