"""Every source by name. Other packages add theirs in the entry-point group `whyrec.sources`."""

from functools import cache
from importlib.metadata import entry_points

from whyrec.errors import ConfigError
from whyrec.sources.base import AnySource
from whyrec.sources.behaviour import Behaviour
from whyrec.sources.bought_together import BoughtTogether
from whyrec.sources.certifications import Certifications
from whyrec.sources.chains import Chains
from whyrec.sources.comes_next import ComesNext
from whyrec.sources.content import Content
from whyrec.sources.context import Context
from whyrec.sources.demographic import Demographic
from whyrec.sources.expertise import Expertise
from whyrec.sources.graph_filter import GraphFilter
from whyrec.sources.meaning import Meaning
from whyrec.sources.newly_taken import NewlyTaken
from whyrec.sources.opinions import Opinions
from whyrec.sources.own_factors import OwnFactors
from whyrec.sources.performance import Performance
from whyrec.sources.popular import Popular
from whyrec.sources.profile_match import ProfileMatch
from whyrec.sources.reciprocal import Reciprocal
from whyrec.sources.relevance import Din, Logistic, Relevance, WideAndDeep
from whyrec.sources.reorder import Reorder
from whyrec.sources.rising import Rising
from whyrec.sources.same_basket import SameBasket
from whyrec.sources.similar_deals import SimilarDeals
from whyrec.sources.similar_items import SimilarItems
from whyrec.sources.similar_users import SimilarUsers
from whyrec.sources.social import Social
from whyrec.sources.softmax_factors import SoftmaxFactors
from whyrec.sources.taste import Taste
from whyrec.sources.track_record import TrackRecord
from whyrec.sources.walks import Walks
from whyrec.sources.well_rated import WellRated

BUILT_IN: list[type[AnySource]] = [
    Popular,
    Rising,
    NewlyTaken,
    WellRated,
    BoughtTogether,
    GraphFilter,
    SimilarItems,
    SimilarUsers,
    Taste,
    SoftmaxFactors,
    OwnFactors,
    ComesNext,
    SameBasket,
    Reorder,
    Content,
    Meaning,
    Demographic,
    Context,
    Social,
    Opinions,
    SimilarDeals,
    TrackRecord,
    Expertise,
    Performance,
    ProfileMatch,
    Certifications,
    Behaviour,
    Reciprocal,
    Chains,
    Walks,
    Relevance,
    Logistic,
    WideAndDeep,
    Din,
]


@cache
def source_kinds() -> dict[str, type[AnySource]]:
    kinds = list(BUILT_IN)
    for point in sorted(entry_points(group="whyrec.sources"), key=lambda point: point.name):
        try:
            kinds.append(point.load())
        except (ImportError, AttributeError) as error:
            raise ConfigError(
                f"The source {point.name!r} ({point.value}) cannot be loaded: {error}. Mend or remove its package."
            ) from error
    return {kind.name: kind for kind in kinds}
