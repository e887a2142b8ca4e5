"""The chances of a table of bids, in which the rows of one deal are rivals."""

from collections.abc import Iterator, Sequence
from functools import cache

from whyrec.batch.askers_file import Bid
from whyrec.errors import QueryError
from whyrec.explain.win_chance import WinChance, contest
from whyrec.options import parse
from whyrec.query import Query
from whyrec.ranking.engine import Engine


def chances_of(engine: Engine, bids: Sequence[Bid]) -> Iterator[WinChance]:
    """A lone row is unopposed only if most deals have several: a table of one's own bids leaves the rivals out."""
    by_deal: dict[object, list[Bid]] = {}
    for at, bid in enumerate(bids):
        by_deal.setdefault(bid.deal or at, []).append(bid)
    fields = {deal: list(dict.fromkeys(bid.partner for bid in own)) for deal, own in by_deal.items()}
    lists_rivals = 2 * sum(len(names) > 1 for names in fields.values()) > len(fields)

    @cache
    def of_deal(deal: object) -> dict[str, WinChance]:
        rows = [bid.query for bid in reversed(by_deal[deal])]  # of what its rows state, the first counts
        needs = {name: value for row in rows for name, value in row["needs"].items()}
        query = parse(Query, {"needs": needs, "as_of": rows[-1].get("as_of")}, QueryError)
        return contest(engine, fields[deal], query, len(fields[deal]) > 1 or (lists_rivals and isinstance(deal, str)))

    return (of_deal(bid.deal or at)[bid.partner] for at, bid in enumerate(bids))
