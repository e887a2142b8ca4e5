"""Partners, companies and values whose names are markup or formulas."""

from datetime import datetime, timedelta
from itertools import product

from tests.helpers import table

SCRIPT, FORMULA, IMAGE = "<script>alert(1)</script>", "=1+1", '"><img src=x onerror=alert(1)>'
FIELD = "<b>kind"


def odd_tables():
    titles = [SCRIPT, FORMULA, IMAGE, "<b>bold</b>", "<i>slanted</i>"]
    items, users = [f"p/{n}" for n in range(5)], [f"<u>{n}" for n in range(8)]
    pairs = list(product(enumerate(users), enumerate(items)))
    deals = [(user, item, "won" if (u + i) % 2 else "lost", titles[(u * i) % 3]) for (u, user), (i, item) in pairs]
    events = [(user, item, 4 + (u + i) % 2) for (u, user), (i, item) in pairs if (u and (u + i) % 3) or i == 4]
    return {
        "items": table(
            f"item title {FIELD} staff", *((item, titles[i], titles[i % 3], 10.5 * i) for i, item in enumerate(items))
        ),
        "users": table("user title sector", *((user, f"{IMAGE} {u}", SCRIPT) for u, user in enumerate(users))),
        "deals": table(f"user item outcome {FIELD}", *(deal for deal in deals if deal[0] != users[0])),
        "events": table("user item rating", *events),
        "links": table("user contact", *((users[0], other) for other in users[1:])),
    }


def odd_purchases():
    """Enough of them, over time, for the chances that an audience needs."""
    start, pairs = datetime(2024, 1, 1), list(product(range(120), range(8)))
    events = [(f"u{u}", f"i{(u + n * n + n) % 30}", start + timedelta((u * 7 + n * 45) % 360)) for u, n in pairs]
    return {
        "items": table("item title", *((f"i{i}", f"{SCRIPT} {i}") for i in range(30))),
        "users": table("user title", *((f"u{u}", f"{IMAGE} {u}") for u in range(120))),
        "events": table("user item time", *events),
    }
