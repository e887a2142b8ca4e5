"""A small wholesaler to cafés and their like: account owners, prices, and orders that repeat."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product
from random import Random

import polars as pl

from whyrec.sample.period import END

WEEKS = 52
_SHELVES = {
    "coffee": {"Espresso beans": 74, "Decaf beans": 68, "Filter roast": 52, "Cold brew kegs": 95, "Mocha powder": 31},
    "tea": {"Breakfast tea": 24, "Green tea": 27, "Chai syrup": 33, "Peppermint tea": 21, "Matcha": 88},
    "dairy": {"Whole milk": 18, "Oat milk": 26, "Salted butter": 58, "Double cream": 29, "Greek yoghurt": 23},
    "baking": {"Bread flour": 22, "Caster sugar": 19, "Dark chocolate": 84, "Dried yeast": 14, "Vanilla paste": 62},
    "pantry": {"Olive oil": 79, "Chopped tomatoes": 17, "Arborio rice": 36, "Sea salt": 12, "Dijon mustard": 25},
    "drinks": {"Sparkling water": 15, "Apple juice": 28, "Ginger beer": 32, "Tonic water": 24, "Lemonade": 21},
    "takeaway": {"Paper cups": 46, "Cup lids": 22, "Cake boxes": 38, "Paper bags": 16, "Wooden forks": 13},
    "cleaning": {"Dishwasher tablets": 41, "Hand soap": 19, "Descaler": 27, "Bin liners": 15, "Table spray": 17},
}
_SHELVES_OF = {
    "Café": ("coffee", "tea", "dairy", "takeaway"),
    "Bakery": ("baking", "dairy", "takeaway"),
    "Bistro": ("pantry", "drinks", "cleaning"),
    "Hotel": ("tea", "drinks", "cleaning", "coffee"),
}
_OWNERS = {"North": ("Dana", "Marcus"), "South": ("Ingrid", "Tomas"), "Coast": ("Mei",)}
_FIRST = ("Amber", "Copper", "Harbour", "Juniper", "Linden", "Meadow", "Otter", "Pebble", "Saffron", "Willow")
_SECOND = ("Corner", "Gate", "Hill", "Lane", "Quay", "Yard")
_PRODUCTS = [(title, shelf, price) for shelf, prices in _SHELVES.items() for title, price in prices.items()]


def wholesale_tables(dice: Random, count: int) -> dict[str, pl.DataFrame]:
    names = list(product(_FIRST, _SECOND, _SHELVES_OF))
    users, events = [], []
    for number, (first, second, trade) in enumerate(dice.sample(names, min(count, len(names))), start=1):
        user, region = f"{number:04}", dice.choice(list(_OWNERS))
        owner = dice.choice(_OWNERS[region]) if number % 20 else None
        users.append((user, f"{first} {second} {trade}", trade.lower(), region, owner, f"555 01{number % 100:02}"))
        events += [(user, *line) for line in _lines(dice, trade)]
    items = [(_code(at), title, shelf) for at, (title, shelf, _) in enumerate(_PRODUCTS)]
    lines = pl.DataFrame(events, ["user", "item", "time", "quantity", "price"], orient="row")
    return {
        "users": pl.DataFrame(users, ["user", "name", "trade", "region", "owner", "phone"], orient="row"),
        "items": pl.DataFrame(items, ["item", "title", "category"], orient="row"),
        "events": lines.sort("time", "user", "item"),
    }


def _code(place: int) -> str:
    return f"W-{101 + place}"


def _lines(dice: Random, trade: str) -> Iterator[tuple[str, datetime, int, float]]:
    """A customer takes up a product at some point, then reorders it at a pace of its own. Some customers leave."""
    weekday, size = timedelta(days=dice.randrange(5), hours=dice.randint(8, 16)), dice.randint(1, 4)
    last_week = WEEKS if dice.random() < 0.85 else dice.randrange(10, WEEKS)
    monday = END - timedelta(weeks=WEEKS, days=END.weekday())
    for place, (_, shelf, price) in enumerate(_PRODUCTS):
        if dice.random() < (0.6 if shelf in _SHELVES_OF[trade] else 0.03):
            week, pace = dice.randrange(WEEKS) if dice.random() < 0.7 else 0, dice.randint(3, 10)
            while week < last_week:
                yield _code(place), monday + timedelta(weeks=week) + weekday, size + dice.randrange(2), float(price)
                week += pace + dice.randint(-1, 1) if dice.random() < 0.93 else WEEKS
