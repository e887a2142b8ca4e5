"""The conversation over HTTP. The client keeps the state, so any worker can take any turn."""

from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field
from pydantic_core import to_json

from whyrec.dialogue.conversation import Conversation
from whyrec.dialogue.state import State
from whyrec.errors import QueryError
from whyrec.options import Options
from whyrec.query import Query
from whyrec.service.access import Calling, needs
from whyrec.service.answering import LIST_HEADER
from whyrec.service.asking import admitted, owner_of, resolved
from whyrec.service.desk import AtDesk
from whyrec.service.limits import Limits
from whyrec.service.parties import is_known, own_user
from whyrec.service.problems import RefusalError

router = APIRouter(prefix="/v1", tags=["Questions"])


class Utterance(Options):
    text: str = Field(description="What the person typed.")
    state: State | None = Field(None, description="The last reply's state, whose `query` may be replaced.")


@router.post("/chat", name="chat", summary="One turn of a conversation", response_model=dict[str, Any])
@needs("read", bound=True)
async def chat(said: Utterance, desk: AtDesk, caller: Calling) -> Response:
    if state := said.state:
        for query in (state.query, *state.undo, *filter(None, [state.proposal, state.left])):
            if query.user is not None:
                caller.must_be(query.user)
        admitted(state.query, caller, desk.limits)

    def work() -> Response:
        view = desk.view(caller)
        model, own, notes = view.model, own_user(view.model, caller), list[str]()

        def vet(query: Query) -> Query:
            """Text is held to the rules of a body. A breach is a reply, so that the conversation goes on."""
            try:
                desk.limits.check_body(to_json({"text": "", "state": State(query=query).to_dict()}))
                query = admitted(_respelled(query, own, caller.user), caller, desk.limits)
                return _respelled(resolved(query, caller, model, notes), caller.user, own)
            except RefusalError as refusal:
                raise QueryError(str(refusal)) from None

        user = own if own is not None and is_known(model, own) else None
        start = said.state and _with_user(said.state, caller.user, own)
        if start:
            start = start.model_copy(update={"query": vet(start.query)})
        turn = Conversation(model, user, state=start, bound=caller.user is not None, vet=vet).say(said.text)
        turn = replace(turn, reply="\n".join([*dict.fromkeys(notes), turn.reply]))
        turn = replace(turn, state=_within(desk.limits, _with_user(turn.state, own, caller.user)))
        reply = view.reply(turn.to_dict())
        if turn.result is not None:
            owner, body = owner_of(turn.state.query.user, caller, model), to_json(turn.result.to_dict())
            reply.headers[LIST_HEADER] = desk.store.lists.add(owner, view.version, body, own is not None)
        return reply

    return await desk.costly.run(work)


def _respelled(query: Query, old: str | None, new: str | None) -> Query:
    """A key may spell its user otherwise than the model does."""
    return query.model_copy(update={"user": new}) if query.user == old else query


def _with_user(state: State, old: str | None, new: str | None) -> State:
    respelled = partial(_respelled, old=old, new=new)
    queries = {"query": respelled(state.query), "undo": tuple(map(respelled, state.undo))}
    return state.model_copy(
        update=queries | {name: respelled(own) for name in ("proposal", "left") if (own := getattr(state, name))}
    )


def _within(limits: Limits, state: State) -> State:
    """The state has to come back in a body, so it forgets its oldest steps until it would be let in."""
    while state.undo or state.proposal or state.left:
        try:
            limits.check_body(body := to_json({"text": "", "state": state.to_dict()}))
            if len(body) <= limits.body_bytes // 2:
                break
        except RefusalError:
            pass
        state = state.model_copy(update={"undo": state.undo[1:]} if state.undo else {"proposal": None, "left": None})
    return state
