"""Invented companies, and who knows whom."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

import polars as pl

REGION_OF = {
    "US": "North America",
    "CA": "North America",
    "DE": "Europe",
    "GB": "Europe",
    "FR": "Europe",
    "NL": "Europe",
    "AU": "Asia Pacific",
    "JP": "Asia Pacific",
    "BR": "Latin America",
    "MX": "Latin America",
}
COUNTRY_SHARES = {"US": 24, "CA": 7, "DE": 18, "GB": 11, "FR": 8, "NL": 6, "AU": 8, "JP": 7, "BR": 6, "MX": 5}

# What a company in each industry calls itself.
TRADES = {
    "banking": ("Bank", "Capital", "Savings"),
    "education": ("Academy", "College", "Learning"),
    "healthcare": ("Clinics", "Care", "Medical"),
    "logistics": ("Freight", "Shipping", "Couriers"),
    "manufacturing": ("Works", "Tooling", "Plastics"),
    "media": ("Press", "Studios", "Radio"),
    "retail": ("Stores", "Outfitters", "Grocers"),
    "software": ("Labs", "Software", "Systems"),
}
INDUSTRIES = tuple(TRADES)

_OWNERS = {
    "North America": ("Dana", "Marcus", "Priya"),
    "Europe": ("Ingrid", "Tomas", "Amara"),
    "Asia Pacific": ("Kenji", "Mei"),
    "Latin America": ("Lucia", "Rafael"),
}
_NAME_HEADS = (
    *("Alder", "Bram", "Brindle", "Calder", "Corva", "Dun", "Elver", "Fallow", "Garra", "Hollin"),
    *("Isker", "Juno", "Kestre", "Larken", "Marl", "Nettle", "Orrin", "Pember", "Quill", "Rusk"),
    *("Sorrel", "Tarn", "Ulver", "Vesper", "Wren", "Yarrow"),
)
_NAME_TAILS = (
    *("beck", "brook", "by", "combe", "croft", "dale", "fell", "gate", "haven", "holt"),
    *("hurst", "mere", "mont", "moor", "rigg", "shaw", "stead", "vale", "wick", "wold"),
)
SURNAMES = tuple(head + tail for head, tail in product(_NAME_HEADS, _NAME_TAILS))


@dataclass(frozen=True)
class Company:
    id: str
    title: str
    country: str
    industry: str
    employees: int
    owner: str | None = None  # the salesperson who looks after the account
    private: bool = False

    @property
    def region(self) -> str:
        return REGION_OF[self.country]

    @property
    def size(self) -> str:
        if self.employees < 50:
            return "small"
        return "medium" if self.employees < 500 else "large"


ACME = Company("acme", "Acme Works", "DE", "manufacturing", employees=420, owner="Ingrid")


def draw_country(dice: Random) -> str:
    return dice.choices(list(COUNTRY_SHARES), list(COUNTRY_SHARES.values()))[0]


def invent_companies(dice: Random, count: int) -> list[Company]:
    """`count` companies with distinct ids, Acme first."""
    companies = {ACME.id: ACME}
    while len(companies) < count:
        industry, country = dice.choice(INDUSTRIES), draw_country(dice)
        title = f"{dice.choice(SURNAMES)} {dice.choice(TRADES[industry])}"
        if _slug(title) in companies:
            title = f"{title} {len(companies)}"
        companies[_slug(title)] = Company(
            id=_slug(title),
            title=title,
            country=country,
            industry=industry,
            employees=5 + int(dice.lognormvariate(4.8, 1.4)),
            owner=dice.choice(_OWNERS[REGION_OF[country]]),
            private=dice.random() < 0.08,
        )
    return list(companies.values())


def company_table(companies: Sequence[Company]) -> pl.DataFrame:
    columns = ("title", "region", "country", "industry", "employees", "owner", "private")
    return pl.DataFrame(
        {"user": [company.id for company in companies]}
        | {column: [getattr(company, column) for company in companies] for column in columns}
    )


def contact_table(dice: Random, companies: Sequence[Company]) -> pl.DataFrame:
    """Mutual links, mostly within an industry and region, so that contacts tend to share tastes."""
    circles: dict[tuple[str, str], list[Company]] = defaultdict(list)
    for company in companies:
        circles[company.industry, company.region].append(company)

    strengths: dict[tuple[str, str], float] = {}
    for company in companies:
        for _ in range(dice.randint(2, 4)):
            close = dice.random() < 0.75
            contact = dice.choice(circles[company.industry, company.region] if close else companies)
            if contact is not company:
                strength = round(dice.uniform(0.5, 1.0) if close else dice.uniform(0.1, 0.5), 1)
                strengths[company.id, contact.id] = strengths[contact.id, company.id] = strength
    rows = [(*pair, strength) for pair, strength in sorted(strengths.items())]
    return pl.DataFrame(rows, schema=["user", "contact", "strength"], orient="row")


def _slug(title: str) -> str:
    return title.lower().replace(" ", "-")
