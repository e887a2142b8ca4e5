"""A route for everything that a model can be asked. Each body is the library's query, and each answer its `to_dict`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from pydantic import Field

from whyrec.errors import QueryError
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
from whyrec.query import Query
from whyrec.result import Result
from whyrec.service.access import Caller, Calling, needs
from whyrec.service.asking import admitted, owner_of, resolved, stated
from whyrec.service.catalogue import Json
from whyrec.service.desk import GROUP_HEADER, LIST_HEADER, AtDesk, Desk, View
from whyrec.service.problems import RefusalError
from whyrec.service.sessions import TOKEN_HEADER
from whyrec.service.store_experiments import Exposure
from whyrec.service.variants import Variants, has_history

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


@dataclass(frozen=True)
class Question:
    name: str
    summary: str
    body: type[Options]
    method: Callable[..., Any]
    leading: tuple[str, ...] = ()  # fields of the body that the method takes before its query
    costly: bool = False  # it searches, or ranks many times
    bound: bool = True  # whether a key that is bound to a user may ask
    listed: bool = False  # whether its answer is a served list, with an id and a record
    varied: bool = False  # whether an experiment applies: to a list, and to the questions about it
    completed: Callable[[Json, Model, Caller, Any], Json] | None = None  # adds to the answer, given what was asked


_PLAIN = (Result, GroupResult, People, WinChance)  # their JSON is their fields, so OpenAPI can describe it
_ITEM = ("item",)
RECOMMEND = Question("recommend", "One list, with its reasons", Query, Model.recommend, listed=True, varied=True)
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
    is_costly = question.costly or getattr(asked, "style", None) is not None
    lane = desk.costly if is_costly else desk.listing if question.body is Query else desk.quick
    return await lane.run(lambda: reply_to(desk, caller, desk.view(caller), question, asked, varied))


def reply_to(desk: Desk, caller: Caller, view: View, question: Question, asked: Options, varied: bool) -> Response:
    """`asked` has been admitted. A list is recorded."""
    notes = list[str]()
    query, user = resolved(asked, caller, view.model, notes), getattr(asked, "user", None)
    owner = owner_of(user, caller, view.model) if question.listed or varied else None
    exposure = None
    if varied and desk.variants and owner and user is not None:
        group, known = desk.variants.group_of(owner), has_history(view.model, owner)
        view, answer = _varied(desk, desk.variants, group, caller, question, query, view, notes)
        items = [pick["item"] for pick in answer["picks"]] if question.listed else []
        exposure = Exposure(desk.variants.experiment.name, group, items, known)
    else:
        answer = _answer(view.model, question, query)
    if question.completed:
        answer = question.completed(answer, view.model, caller, asked)
    reply = view.reply(answer | {"notes": [*notes, *answer["notes"]]})
    if exposure:
        reply.headers[GROUP_HEADER] = quote(exposure.variant)
    if question.listed:
        owner = owner or answer.get("understood", {}).get("user")  # a text may say whom it is for
        body, bound = bytes(reply.body), caller.user is not None
        reply.headers[LIST_HEADER] = desk.store.lists.add(owner, view.version, body, bound, exposure)
    return reply


def is_varied(request: Request) -> bool:
    """Looking someone up in the console does not put them in an experiment."""
    return TOKEN_HEADER not in request.headers


def _varied(
    desk: Desk,
    variants: Variants,
    group: str,
    caller: Caller,
    question: Question,
    query: Options,
    view: View,
    notes: list[str],
) -> tuple[View, dict[str, Any]]:
    """A request that only one group's variant refuses gets the usual answer, or that group would lose users."""
    try:
        own, remarks = view, list[str]()
        asked = admitted(variants.applied(group, query), caller, desk.limits)
        if group in variants.models:
            own = desk.view(caller, variants.models[group])
            asked = resolved(asked.model_copy(update={"strict": False}), caller, own.model, remarks)
        answer = _answer(own.model, question, asked)
    except (QueryError, RefusalError) as error:
        notes.append(f"The variant {group} cannot answer this, so it is the usual answer. {error}")
        return view, _answer(view.model, question, query)
    notes += remarks
    return own, answer


def _answer(model: Model, question: Question, asked: Options) -> dict[str, Any]:
    if isinstance(asked, TogetherQuery) and asked.user is None:
        return GroupResult((), ("A newcomer has no contacts to go with.",)).to_dict()
    fields = stated(asked)
    fields.pop("strict", None)  # no unknown id is left
    leading = [fields.pop(name, None) for name in question.leading]
    answer: dict[str, Any] = question.method(model, *leading, **fields).to_dict()
    return answer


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
