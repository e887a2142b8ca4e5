"""Every source by name. Other packages add theirs in the entry-point group `whyrec.sources`."""

from functools import cache
from importlib.metadata import entry_points

from whyrec.sources.base import AnySource
from whyrec.sources.bought_together import BoughtTogether
from whyrec.sources.comes_next import ComesNext
from whyrec.sources.content import Content
from whyrec.sources.demographic import Demographic
from whyrec.sources.popular import Popular
from whyrec.sources.rising import Rising
from whyrec.sources.similar_items import SimilarItems
from whyrec.sources.similar_users import SimilarUsers
from whyrec.sources.taste import Taste
from whyrec.sources.well_rated import WellRated

BUILT_IN: list[type[AnySource]] = [
    Popular,
    Rising,
    WellRated,
    BoughtTogether,
    SimilarItems,
    SimilarUsers,
    Taste,
    ComesNext,
    Content,
    Demographic,
]


@cache
def source_kinds() -> dict[str, type[AnySource]]:
    added = [point.load() for point in sorted(entry_points(group="whyrec.sources"), key=lambda p: p.name)]
    return {kind.name: kind for kind in (*BUILT_IN, *added)}
