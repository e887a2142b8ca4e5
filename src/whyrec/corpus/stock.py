"""What the items' own columns say cannot be delivered."""

import math
import re

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.trade_fields import letters, trade_role
from whyrec.runtime.arrays import Mask, row_of

_OUT = re.compile(
    "(temporarily|currently)?(outofstock|nostock|notinstock|soldout|unavailable|notavailable|discontinued|delisted"
    "|(on)?backorder(ed)?|preorder|endoflife|oos|out|ausverkauft|nichtlieferbar|agotado|epuise|esgotado)"
)
_IN = re.compile("in|instock|available|(low|limited)(stock|availability)?|ok|lieferbar|auflager|disponible|enstock")
_YES = re.compile("yes|y|true|t|x|ja|j|oui|si|sim|s|wahr|vrai|verdadero|verdadeiro|waar|vero|tak")
_NO = re.compile("no|n|false|f|nein|non|nee|nao|falsch|faux|falso|onwaar|nie")


def tells_stock(name: str) -> bool:
    return trade_role(name) in ("stock", "shortage")


def stock_in_words(cell: str, is_shortage: bool = False) -> float:
    """0 if it is out, infinite if it is in, and NaN if the words say neither."""
    if re.search(r"\d", cell):  # "0 in stock"
        return math.nan
    key = letters(cell.rpartition("/")[2])  # a feed may have https://schema.org/InStock
    if _YES.fullmatch(key) or _NO.fullmatch(key):
        return math.inf if bool(_YES.fullmatch(key)) != is_shortage else 0
    return 0 if _OUT.fullmatch(key) else math.inf if _IN.fullmatch(key) else math.nan


def out_of_stock(known: Attributes) -> Mask:
    """By item. A column by which nothing at all can be delivered is one that nobody keeps, and does not count."""
    out = np.zeros(known.matrix.shape[0], bool)
    for name in filter(tells_stock, known.fields):
        own, is_shortage = np.zeros(len(out), bool), trade_role(name) == "shortage"
        if name in known.numbers:
            own = known.numbers[name] > 0 if is_shortage else known.numbers[name] <= 0
        elif known.kinds[name] == "category":
            for feature in known.span(name):
                own[row_of(known.holders, feature)[0]] = _is_out(known.values[feature], is_shortage)
        if not own.all():
            out |= own
    return out


def _is_out(cell: str, is_shortage: bool) -> bool:
    try:
        return (float(cell) > 0) == is_shortage
    except ValueError:
        return stock_in_words(cell, is_shortage) == 0
