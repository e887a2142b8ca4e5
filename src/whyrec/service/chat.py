"""The conversation over HTTP. The client keeps the state, so any worker can take any turn."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field
from pydantic_core import to_json

from whyrec.dialogue.conversation import Conversation
from whyrec.dialogue.state import State
from whyrec.errors import QueryError
from whyrec.model.model import Model
from whyrec.options import Options
from whyrec.query import Query
from whyrec.service.access import Calling, needs
from whyrec.service.desk import LIST_HEADER, AtDesk
from whyrec.service.limits import Limits
from whyrec.service.parties import asker, own_user
from whyrec.service.problems import RefusalError

router = APIRouter(prefix="/v1", tags=["Questions"])


class Utterance(Options):
    text: str = Field(description="What the person typed.")
    state: State | None = Field(None, description="The last reply's state, whose `query` may be replaced.")


@router.post("/chat", name="chat", summary="One turn of a conversation", response_model=dict[str, Any])
@needs("read", bound=True)
async def chat(said: Utterance, desk: AtDesk, caller: Calling) -> Response:
    if state := said.state:
        for query in (state.query, *state.undo, *filter(None, [state.proposal])):
            if query.user is not None:
                caller.must_be(query.user)
        desk.limits.cut(state.query)

    def work() -> Response:
        view = desk.view(caller)
        model, own = view.model, own_user(view.model, caller)

        def vet(query: Query) -> Query:
            """Text is held to the rules of a body. A breach is a reply, so that the conversation goes on."""
            try:
                if caller.user is not None and query.user is not None:
                    caller.must_be(caller.user if query.user == own else query.user)
                    asker(model, caller, caller.user)
                desk.limits.check_body(to_json({"text": "", "state": State(query=query).to_dict()}))
                return desk.limits.cut(query)
            except RefusalError as refusal:
                raise QueryError(str(refusal)) from None

        user = own if _is_known(model, own) else None
        start = said.state and _with_user(said.state, caller.user, own)
        turn = Conversation(model, user, state=start, bound=caller.user is not None, vet=vet).say(said.text)
        turn = replace(turn, state=_within(desk.limits, _with_user(turn.state, own, caller.user)))
        reply = view.reply(turn.to_dict())
        if turn.result is not None:
            asked = turn.state.query.user
            owner = own if asked is None else asker(model, caller, asked)
            reply.headers[LIST_HEADER] = desk.store.lists.add(owner, view.version, to_json(turn.result.to_dict()))
        return reply

    return await desk.costly.run(work)


def _is_known(model: Model, user: str | None) -> bool:
    overlay, users = model.engine.overlay, model.engine.corpus.users
    return user is not None and user not in overlay.erased and (users.find(user) is not None or overlay.knows(user))


def _with_user(state: State, old: str | None, new: str | None) -> State:
    """A key may spell its user otherwise than the model does."""

    def respelled(query: Query) -> Query:
        return query.model_copy(update={"user": new}) if query.user == old else query

    queries = {"query": respelled(state.query), "undo": tuple(map(respelled, state.undo))}
    return state.model_copy(update=queries | {"proposal": state.proposal and respelled(state.proposal)})


def _within(limits: Limits, state: State) -> State:
    """The state has to come back in a body, so it forgets its oldest steps until it would be let in."""
    while state.undo or state.proposal:
        try:
            limits.check_body(body := to_json({"text": "", "state": state.to_dict()}))
            if len(body) <= limits.body_bytes // 2:
                break
        except RefusalError:
            pass
        state = state.model_copy(update={"undo": state.undo[1:]} if state.undo else {"proposal": None})
    return state
