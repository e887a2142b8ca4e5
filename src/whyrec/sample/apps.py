"""The apps on sale, with the hidden traits that shape installs and reviews."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log
from random import Random

import polars as pl

from whyrec.sample.catalogue import CATALOGUE

FEATURES = ("setup", "support", "reports", "interface", "pricing", "integrations", "speed", "documentation")

_VENDORS = (
    *("Brevik", "Cindral", "Dovetta", "Ferrule", "Glimmet", "Halvo", "Istrel", "Kelpwood"),
    *("Lumbry", "Mossline", "Norrow", "Ottava", "Pindrel", "Quarrel", "Sablet", "Tovrin"),
)
# Most accounts start with one of these, whatever their industry.
_STAPLES = {"crm": 1.6, "team-chat": 0.6, "backup": 0.5, "invoicing": 0.3}
_TAG_OF_STRENGTH = {
    "setup": "quick setup",
    "support": "good support",
    "reports": "strong reports",
    "interface": "easy to use",
    "pricing": "good value",
    "integrations": "well connected",
    "speed": "fast",
    "documentation": "well documented",
}


@dataclass(frozen=True)
class App:
    id: str
    title: str
    category: str
    vendor: str
    price: int  # a month
    description: str
    appeal: float  # log odds of an install, before any account's taste
    quality: float  # the typical rating
    strengths: tuple[str, ...]
    weakness: str


def _invent_apps() -> Iterator[App]:
    # The shop is the same for every seed, so that examples can name its apps.
    dice = Random(0)
    for category, descriptions in CATALOGUE.items():
        specialists = dice.sample(_VENDORS, 3)
        for rank, (name, description) in enumerate(descriptions.items(), start=1):
            slug, vendor = name.lower().replace(" ", "-"), dice.choice(specialists)
            weakness, *strengths = dice.sample(FEATURES, 3)
            quality = dice.triangular(2.3, 4.9, 4.2)
            yield App(
                id=slug,
                title=f"{vendor} {name}",
                category=category,
                vendor=vendor,
                price=dice.choice((9, 15, 19, 29, 39, 49, 79, 99, 149, 249)),
                description=description,
                # A power law in the rank gives each category a long tail.
                appeal=-1.1 * log(rank) + _STAPLES.get(slug, 0.0),
                quality=max(quality, 4.2) if rank == 1 else quality,
                strengths=tuple(strengths),
                weakness=weakness,
            )


APPS = tuple(_invent_apps())


def app_table(apps: Sequence[App]) -> pl.DataFrame:
    rows = [(app.id, app.title, app.category, app.vendor, app.price, app.description) for app in apps]
    columns = ["item", "title", "category", "vendor", "list_price", "description"]
    return pl.DataFrame(rows, schema=columns, orient="row")


def tag_table(apps: Sequence[App]) -> pl.DataFrame:
    rows = [
        (app.id, tag)
        for app in apps
        for tag in (app.category, *(_TAG_OF_STRENGTH[feature] for feature in app.strengths))
    ]
    return pl.DataFrame(rows, schema=["item", "tag"], orient="row")
