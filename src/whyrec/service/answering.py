"""From admitted questions to their replies: one view of the model for all, lists ranked together, and each recorded."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from fastapi import Response
from pydantic import Field
from pydantic_core import to_json

from whyrec.errors import QueryError
from whyrec.model.model import Model
from whyrec.options import Options
from whyrec.packages.company import GroupResult
from whyrec.packages.together import TogetherQuery
from whyrec.query import Query
from whyrec.reason import Ledger
from whyrec.result import Pick, Result
from whyrec.service.access import Caller
from whyrec.service.asking import admitted, owner_of, resolved
from whyrec.service.catalogue import Json
from whyrec.service.desk import VERSION_HEADER, Desk, View
from whyrec.service.problems import RefusalError
from whyrec.service.store_experiments import Exposure
from whyrec.service.variants import Variants, has_history

LIST_HEADER = "Whyrec-List"
GROUP_HEADER = "Whyrec-Group"


class ListQuery(Query):
    audit: bool = Field(
        True,
        description="Whether each pick's `why` has its lines by source and its facts. Without them the pick keeps its "
        "`reasons`, which add up to the score, and the answer is a fraction of the size and the work.",
    )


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
    completed: Callable[[Iterator[Json], Model, Caller, Any], Iterator[Json]] | None = None  # adds to a list's picks


@dataclass
class Job:
    caller: Caller
    question: Question
    asked: Options  # as `admitted` left it
    varied: bool = False


@dataclass
class _Draft:
    job: Job
    view: View
    query: Options
    owner: str | None
    notes: list[str] = field(default_factory=list)
    answer: Any = None
    exposure: Exposure | None = None


def replies(desk: Desk, jobs: Sequence[Job], pause: Callable[[], None] = lambda: None) -> list[Response | Exception]:
    """A question that fails gives its error, and stops no other. `pause` is called between the picks of a list."""
    views = {
        bound: desk.view(caller) for bound, caller in {job.caller.user is None: job.caller for job in jobs}.items()
    }
    drafts = [_tried(_drafted, desk, views[job.caller.user is None], job) for job in jobs]
    _rank_together([draft for draft in drafts if isinstance(draft, _Draft) and draft.answer is None])
    return [_tried(_reply, desk, draft, pause) if isinstance(draft, _Draft) else draft for draft in drafts]


def raised(outcome: Response | Exception) -> Response:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _tried(step: Callable[..., Any], *arguments: object) -> Any:
    try:
        return step(*arguments)
    except Exception as error:
        return error


def _drafted(desk: Desk, view: View, job: Job) -> _Draft:
    notes, user = list[str](), getattr(job.asked, "user", None)
    query = resolved(job.asked, job.caller, view.model, notes)
    owner = owner_of(user, job.caller, view.model) if job.question.listed or job.varied else None
    draft = _Draft(job, view, query, owner, notes)
    if job.varied and desk.variants and owner and user is not None:
        group, known = desk.variants.group_of(owner), has_history(view.model, owner)
        _vary(desk, desk.variants, group, draft)
        items = draft.answer.items if job.question.listed else []
        draft.exposure = Exposure(desk.variants.experiment.name, group, items, known)
    return draft


def _vary(desk: Desk, variants: Variants, group: str, draft: _Draft) -> None:
    """A request that only one group's variant refuses gets the usual answer, or that group would lose users."""
    caller, question, view, remarks = draft.job.caller, draft.job.question, draft.view, list[str]()
    try:
        asked = admitted(variants.applied(group, draft.query), caller, desk.limits)
        if group in variants.models:
            view = desk.view(caller, variants.models[group])
            asked = resolved(asked.model_copy(update={"strict": False}), caller, view.model, remarks)
        draft.answer, draft.view = _answer(view.model, question, asked), view
    except (QueryError, RefusalError) as error:
        remarks = [f"The variant {group} cannot answer this, so it is the usual answer. {error}"]
        draft.answer = _answer(draft.view.model, question, draft.query)
    draft.notes += remarks


def _rank_together(drafts: list[_Draft]) -> None:
    """Lists that differ only in their user make one block. After a mistake, the rest are left to be asked singly."""
    alike: list[tuple[Model, Json, list[_Draft], list[str]]] = []
    for draft in drafts:
        fields, model = _fields(draft.query), draft.view.model
        if draft.job.question.method is Model.recommend and (user := fields.pop("user", None)) is not None:
            if not (same := next((own for own in alike if own[0] is model and own[1] == fields), None)):
                alike.append(same := (model, fields, [], []))
            same[2].append(draft)
            same[3].append(user)
    for model, fields, together, users in alike:
        with suppress(Exception):
            for draft, (_, result) in zip(together, model.batch(users, **fields), strict=True):
                draft.answer = result


def _fields(asked: Options) -> Json:
    """Those for the library. No unknown id is left, so `strict` has done its work."""
    return {name: own for name, own in asked.stated().items() if name not in ("strict", "audit")}


def _answer(model: Model, question: Question, asked: Options) -> Any:
    if isinstance(asked, TogetherQuery) and asked.user is None:
        return GroupResult((), ("A newcomer has no contacts to go with.",))
    fields = _fields(asked)
    leading = [fields.pop(name, None) for name in question.leading]
    return question.method(model, *leading, **fields)


def _reply(desk: Desk, draft: _Draft, pause: Callable[[], None]) -> Response:
    job, view = draft.job, draft.view
    answer = _answer(view.model, job.question, draft.query) if draft.answer is None else draft.answer
    draft.answer, is_list = None, type(answer) is Result
    rest = (replace(answer, picks=()) if is_list else answer).to_dict()
    body = to_json(rest | {"notes": [*draft.notes, *rest["notes"]]}, inf_nan_mode="null")
    if is_list:
        body = body.replace(b'"picks":[]', b'"picks":[%b]' % b",".join(_picks(answer, draft, pause)), 1)
    headers = {VERSION_HEADER: view.version}
    if draft.exposure:
        headers[GROUP_HEADER] = quote(draft.exposure.variant)
    if job.question.listed:
        owner = draft.owner or rest.get("understood", {}).get("user")  # a text may say whom it is for
        bound = job.caller.user is not None
        headers[LIST_HEADER] = desk.store.lists.add(owner, view.version, body, bound, draft.exposure)
    return Response(body, 200, headers, "application/json")


def _picks(result: Result, draft: _Draft, pause: Callable[[], None]) -> Iterator[bytes]:
    """One at a time, since wording them is most of a list's work."""
    job = draft.job
    picks: Iterator[Json] = map(Pick.to_dict, result if getattr(job.asked, "audit", True) else map(_unaudited, result))
    if job.question.completed:
        picks = job.question.completed(picks, draft.view.model, job.caller, job.asked)
    for pick in picks:
        yield to_json(pick, inf_nan_mode="null")
        pause()


def _unaudited(pick: Pick) -> Pick:
    why, retold = pick.why, pick.why.retelling
    bare = Ledger(why.kind, why.ref, why.value, why.text, (retold,) if retold else (), {}, False, pick.reasons)
    return Pick(pick.item, pick.title, pick.rank, pick.score, bare)
