"""The items' fields that are the seller's own business: costs, margins and stock. They describe no product."""

import re
import unicodedata
from typing import Literal

TradeRole = Literal["cost", "margin", "stock", "shortage"]  # a shortage is a flag that says the opposite of stock
_MONEY = "(usd|eur|gbp|chf|cad|aud)?"
_NAMES: dict[TradeRole, str] = {
    "cost": "(unit|item|product|standard|std|avg|average|landed|purchase|supplier|our|last|latest|current"
    f"|variant|net)?(unit)?(cost|cogs)s?(price)?(perunit|peritem|each)?(exc?l?(vat|tax|gst))?{_MONEY}|buy(ing)?price"
    "|einkaufspreis|ekpreis|(coste|costo|custo|cout)(unitario|unitaire)?|prixd?achat|kostprijs|inkoopprijs",
    "margin": f"(unit|item|product|gross|profit|grossprofit)?(margin|marge|margen|margem|margine)(pct|percent"
    f"|percentage|rate|perunit)?{_MONEY}|(unit|gross)profit|profitperunit",
    "stock": "(is|current|free|qty|quantity|units|total|available|closing|physical|variant)?(in)?"
    "(stock|inventory|onhand|available|availability)(level|qty|quantity|status|count|units|onhand|available|balance"
    "|tosell|forsale)?|soh|qoh|(lager)?bestand|verfugbar(keit)?|lieferbar"
    "|existencias?|estoque|voorraad|giacenza|disponible|disponibilidad|disponibilite",
    "shortage": "(is)?(outofstock|soldout|discontinued|unavailable)",
}


def letters(text: str) -> str:
    return re.sub("[^a-z]", "", unicodedata.normalize("NFKD", text).casefold())


def trade_role(name: str) -> TradeRole | None:
    key = letters(name)
    return next((role for role, names in _NAMES.items() if re.fullmatch(names, key)), None)
