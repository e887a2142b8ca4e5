"""The data sets of the marketplace, from one seed."""

from random import Random

import numpy as np
import polars as pl

from whyrec.errors import ConfigError
from whyrec.sample.apps import APPS, app_table, tag_table
from whyrec.sample.companies import company_table, contact_table, invent_companies
from whyrec.sample.dealings import dealing_table
from whyrec.sample.deals import deal_table, with_open_deals
from whyrec.sample.installs import event_table
from whyrec.sample.partners import invent_partners, offer_table
from whyrec.sample.wholesale import wholesale_tables

FEWEST_ACCOUNTS = 10


def marketplace(seed: int = 0, accounts: int = 600) -> dict[str, dict[str, pl.DataFrame]]:
    """Four data sets, each a table name to its frame. The same arguments give the same tables.

    "apps" (users, items, events, links, tags) is accounts installing and reviewing apps.
    "partners" (users, items, deals, events) is companies asking partners for help with deals.
    "wholesale" (users, items, events) is a supplier with prices, repeat orders and account owners.
    "pipeline" (users, items, deals) is the same deals with a stage, and the latest still open.
    A list in a cell is written `a;b`.
    """
    if seed < 0:
        raise ConfigError(f"The sample's seed is {seed}. Give a whole number, 0 or more.")
    if accounts < FEWEST_ACCOUNTS:
        raise ConfigError(f"{accounts} accounts make no marketplace. Ask for {FEWEST_ACCOUNTS} or more.")

    # `Random` is the quicker for one draw at a time, NumPy for a whole catalogue at once.
    dice, noise = Random(seed), np.random.default_rng(seed)
    customers = invent_companies(dice, accounts)
    partners = invent_partners(dice)
    askers = customers[: accounts // 3] + [partner.company for partner in partners]
    tables = {
        "apps": {
            "users": company_table(customers).drop("country"),
            "items": app_table(APPS),
            "events": event_table(dice, noise, customers),
            "links": contact_table(dice, customers),
            "tags": tag_table(APPS),
        },
        "partners": {
            "users": company_table(askers).drop("owner"),
            "items": offer_table(partners),
            "deals": deal_table(dice, noise, askers, partners),
            "events": dealing_table(dice, askers, partners),
        },
        "wholesale": wholesale_tables(dice, accounts // 3),
    }
    settled = tables["partners"]
    pipeline = {"users": settled["users"], "items": settled["items"], "deals": with_open_deals(settled["deals"])}
    return tables | {"pipeline": pipeline}
