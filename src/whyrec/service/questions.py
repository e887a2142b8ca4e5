"""A route for everything that a model can be asked. Each body is the library's query, and each answer its `to_dict`."""

from typing import Any, get_type_hints

from fastapi import APIRouter, Request, Response
from pydantic import Field

from whyrec.explain.changes import Changes
from whyrec.explain.profile import ProfileQuery
from whyrec.explain.win_chance import WinChance
from whyrec.model.model import Model
from whyrec.options import Options, Text
from whyrec.packages.company import GroupResult
from whyrec.packages.group import GroupQuery
from whyrec.packages.leaders import LeadersQuery
from whyrec.packages.package_queries import AudienceQuery, BundleQuery, SequenceQuery, TeamQuery
from whyrec.packages.people import People
from whyrec.packages.similar import SimilarQuery
from whyrec.packages.together import TogetherQuery
from whyrec.query import EVERY, Query
from whyrec.result import Result
from whyrec.service.access import Caller, Calling, needs
from whyrec.service.answering import Job, ListQuery, Question, raised, replies
from whyrec.service.asking import admitted
from whyrec.service.desk import AtDesk, Desk
from whyrec.service.sessions import TOKEN_HEADER

router = APIRouter(prefix="/v1", tags=["Questions"])


class ItemQuery(Query):
    item: Text = Field(description="An item's id or title.")


class WhyQuery(ItemQuery):
    evidence: bool = Field(False, description="Give each reason the asker's own rows and the counts behind it.")


class CompareQuery(Query):
    a: Text = Field(description="An item's id or title.")
    b: Text = Field(description="The item to set it against.")


class WhatIfQuery(Query):
    changes: Changes = Field(description="What to change in the query.")


class ItemAudienceQuery(AudienceQuery):
    item: Text = Field(description="The item to offer.")


_SHORT = 20  # picks
_PLAIN = (Result, GroupResult, People, WinChance)  # their JSON is their fields, so OpenAPI can describe it
_ITEM = ("item",)
RECOMMEND = Question("recommend", "One list, with its reasons", ListQuery, Model.recommend, listed=True, varied=True)
QUESTIONS = (
    RECOMMEND,
    Question("why", "One item's rank, reasons and ledger", WhyQuery, Model.why, _ITEM, varied=True),
    Question("why-not", "Why an item is not listed", ItemQuery, Model.why_not, _ITEM, costly=True, varied=True),
    Question("compare", "Why one item is ahead of another", CompareQuery, Model.compare, ("a", "b"), varied=True),
    Question("what-if", "What enters, leaves and moves", WhatIfQuery, Model.what_if, ("changes",), varied=True),
    Question(
        "counterfactual", "The fewest actions behind an item", ItemQuery, Model.counterfactual, _ITEM, True, varied=True
    ),
    Question("audience", "The customers to offer an item to", ItemAudienceQuery, Model.audience, _ITEM, True, False),
    Question("together", "Items, each with contacts to enjoy it with", TogetherQuery, Model.together, listed=True),
    Question("group", "Items for several users", GroupQuery, Model.for_group, costly=True, bound=False, listed=True),
    Question("leaders", "The opinion leaders for a subject", LeadersQuery, Model.leaders, bound=False),
    Question("bundle", "The best items for some slots", BundleQuery, Model.bundle, costly=True, listed=True),
    Question(
        "team", "The fewest partners that cover the needs", TeamQuery, Model.team, costly=True, bound=False, listed=True
    ),
    Question("sequence", "What to take next, in order", SequenceQuery, Model.sequence, costly=True, listed=True),
    Question("profile", "What a partner pursues and wins", ProfileQuery, Model.profile, _ITEM, bound=False),
    Question("similar", "The items most like one, or the users", SimilarQuery, Model.similar, _ITEM, costly=True),
    Question("win-chance", "The chance that a partner wins a deal", ItemQuery, Model.win_chance, _ITEM),
    Question(
        "predict", "The rating that someone would give an item", ItemQuery, Model.predict_rating, _ITEM, bound=False
    ),
    Question(
        "ask-about", "The items most worth asking a newcomer to rate", Query, Model.ask_about, costly=True, bound=False
    ),
)


async def ask(desk: Desk, caller: Caller, question: Question, asked: Options, varied: bool = False) -> Response:
    asked = admitted(asked, caller, desk.limits)
    job = Job(caller, question, asked, varied)
    is_costly = question.costly or getattr(asked, "style", None) is not None
    is_long = min(getattr(asked, "k", 0), len(getattr(asked, "rerank", None) or range(EVERY))) > _SHORT
    if question.method is Model.recommend and not (is_costly or is_long):
        return await desk.listing.run(lambda jobs: replies(desk, jobs), job)
    lane = desk.costly if is_costly else desk.long if is_long else desk.quick
    return raised(*await lane.run(lambda: replies(desk, [job], desk.giving_way())))


def is_varied(request: Request) -> bool:
    """Looking someone up in the console does not put them in an experiment."""
    return TOKEN_HEADER not in request.headers


def _add(question: Question) -> None:
    answer = get_type_hints(question.method)["return"]
    shape = answer if answer in _PLAIN else dict[str, Any]

    @router.post(f"/{question.name}", name=question.name, summary=question.summary, response_model=shape)
    @needs("read", bound=question.bound)
    async def endpoint(asked: question.body, desk: AtDesk, caller: Calling, request: Request) -> Response:  # type: ignore[name-defined]
        return await ask(desk, caller, question, asked, question.varied and is_varied(request))


for _question in QUESTIONS:
    _add(_question)


@router.get("/describe", summary="The whole model in brief")
@needs("read")
async def describe(desk: AtDesk, caller: Calling) -> Response:
    return await desk.answer(caller, lambda model: model.describe().to_dict(), desk.costly)
