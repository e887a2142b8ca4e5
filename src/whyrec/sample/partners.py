"""Partners: what their offer forms say, and the traits that only their deals reveal."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import polars as pl

from whyrec.sample.companies import INDUSTRIES, REGION_OF, SURNAMES, Company, draw_country

# Each technology, and the business needs that it usually serves.
NEEDS_OF = {
    "cloud": ("migration", "cost reduction"),
    "security": ("compliance", "risk management"),
    "analytics": ("forecasting", "customer insight"),
    "ai": ("automation", "customer insight"),
    "erp": ("cost reduction", "automation"),
    "iot": ("monitoring", "forecasting"),
    "mobile": ("customer experience", "automation"),
    "networking": ("monitoring", "migration"),
}
TECHNOLOGY_SHARES = (24, 18, 16, 11, 10, 7, 7, 7)
ASSISTANCE = ("implementation", "consulting", "resale", "training", "managed service")
FIELDS = ("technology", "business_need", "industry", "assistance", "country")

PARTNERS = 60
NEWCOMERS = 4

_TRADES = ("Consulting", "Partners", "Digital", "Solutions", "Integration", "Advisory")
_CERTIFICATION_FOR = {
    "cloud": "cloud architect",
    "security": "security auditor",
    "analytics": "data engineer",
    "ai": "data engineer",
    "erp": "erp specialist",
    "iot": "device engineer",
    "mobile": "app developer",
    "networking": "network engineer",
}


@dataclass(frozen=True)
class Partner:
    company: Company
    form: dict[str, list[str]]  # field to the values offered, the speciality first
    skill: float  # added to the log odds of winning
    new: bool = False  # has filled in the form and done nothing else yet

    @property
    def usual_deal_size(self) -> float:
        return 600.0 * self.company.employees

    @property
    def certifications(self) -> list[str]:
        """Abler partners hold more of them, which makes them evidence."""
        earned = [_CERTIFICATION_FOR[technology] for technology in self.form["technology"]]
        if self.skill > 0.5:
            return _distinct([*earned, "gold partner"])
        return earned[:1] if self.skill > -0.6 else []


def invent_partners(dice: Random) -> list[Partner]:
    """Three fixed partners that examples can name, then drawn ones, with the newcomers last."""
    partners = [
        _known("Arden Consulting", 260, 1.1, ["cloud", "security"], ["banking", "retail"], ["DE", "GB"]),
        _known("Tessel Digital", 90, 0.7, ["analytics", "cloud"], ["retail", "banking"], ["NL", "DE"]),
        _known("Nordlicht Solutions", 140, 0.6, ["security", "iot"], ["manufacturing", "banking"], ["DE"]),
    ]
    for name in dice.sample(SURNAMES, PARTNERS - len(partners)):
        partners.append(_drawn(dice, name, new=len(partners) >= PARTNERS - NEWCOMERS))
    return partners


def offer_table(partners: Sequence[Partner]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "item": [partner.company.id for partner in partners],
            "title": [partner.company.title for partner in partners],
            **{field: [";".join(partner.form[field]) for partner in partners] for field in FIELDS},
            "certifications": [";".join(partner.certifications) or None for partner in partners],
        }
    )


def draw_technologies(dice: Random, at_most: int) -> list[str]:
    return _distinct(dice.choices(list(NEEDS_OF), TECHNOLOGY_SHARES, k=at_most))


def _known(
    title: str, employees: int, skill: float, technologies: list[str], industries: list[str], countries: list[str]
) -> Partner:
    form = _form(technologies, industries, ["implementation", "consulting"], countries)
    return Partner(Company(title.split()[0].lower(), title, countries[0], industries[0], employees), form, skill)


def _drawn(dice: Random, name: str, new: bool) -> Partner:
    home = draw_country(dice)
    neighbours = [country for country, region in REGION_OF.items() if region == REGION_OF[home]]
    industries = dice.sample(INDUSTRIES, dice.randint(1, 3))
    form = _form(
        technologies=draw_technologies(dice, dice.randint(2, 3)),
        industries=industries,
        assistance=dice.sample(ASSISTANCE, dice.randint(1, 3)),
        countries=_distinct([home, *dice.sample(neighbours, dice.randint(0, 2))]),
    )
    employees = 8 + int(dice.lognormvariate(4.5, 0.9))
    company = Company(name.lower(), f"{name} {dice.choice(_TRADES)}", home, industries[0], employees)
    return Partner(company, form, skill=dice.gauss(0, 0.6), new=new)


def _form(
    technologies: list[str], industries: list[str], assistance: list[str], countries: list[str]
) -> dict[str, list[str]]:
    speciality, *sidelines = technologies
    needs = _distinct([*NEEDS_OF[speciality], *(NEEDS_OF[sideline][0] for sideline in sidelines)])
    return dict(zip(FIELDS, (technologies, needs, industries, assistance, countries), strict=True))


def _distinct(values: list[str]) -> list[str]:
    return list(dict.fromkeys(values))
