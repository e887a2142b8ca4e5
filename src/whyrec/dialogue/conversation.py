"""A conversation with a model: each text moves its state on by one turn."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from whyrec.dialogue import answers
from whyrec.dialogue.doubts import answered, question_about
from whyrec.dialogue.parser import parse
from whyrec.dialogue.state import FIRST_QUERY, UNDO_DEPTH, State, Turn
from whyrec.errors import QueryError
from whyrec.language.editing import Editor
from whyrec.language.lexicon import Lexicon
from whyrec.language.meaning import FOCUS, LAST, Meaning, Slot
from whyrec.language.request_text import meaning_of, quoted
from whyrec.language.vocabulary import add_name
from whyrec.model.model import Model
from whyrec.options import as_text
from whyrec.options import parse as checked
from whyrec.query import LONGEST_TEXT, Query
from whyrec.tabular import with_id_types

LONGEST_UTTERANCE = 300  # characters; more is a pasted request
MORE = 5
_STEERING = 'Steer with "something less obvious", "undo" or "start over".'
_QUESTIONS = (
    'Ask "why the second?", "more detail", "why not NAME?", "why the first ahead of the second?" or "what if...?".'
)


class Conversation:
    """A conversation with a model, in plain English. Give it a turn's `state` to resume from there.

    `user` is whom the lists are for, until the text names another. If `bound`, it can name no other. `vet` sees every
    query before the model does, and may cut or refuse it.
    """

    def __init__(
        self,
        model: Model,
        user: object = None,
        *,
        state: State | Mapping[str, Any] | None = None,
        bound: bool = False,
        vet: Callable[[Query], Query] = lambda query: query,
    ) -> None:
        self._model, self._bound, self._vet = model, bound, vet
        self._vocabulary, own = model.engine.vocabulary(), Lexicon()
        self._lexicons = [self._vocabulary.lexicon, own, *[self._vocabulary.users] * (not bound)]
        self._user = None if user is None else str(as_text(user))
        users, overlay = model.engine.corpus.users, model.engine.overlay
        if self._user is not None and (users.find(self._user) is not None or not overlay.knows(self._user)):
            place = users.place(self._user, absent=overlay.erased)
            self._user = users.ids[place]
            add_name(own, users, place, "user")
        self._first = FIRST_QUERY.model_copy(update={"user": self._user})
        self.state = State(query=self._first) if state is None else checked(State, state, QueryError)

    def understand(self, text: str) -> Meaning:
        """What a text means, without acting on it."""
        if not isinstance(text, str) or len(text) > LONGEST_TEXT:
            raise QueryError(f"Say it as text of at most {LONGEST_TEXT:,} characters.")
        if len(text) > LONGEST_UTTERANCE or text.strip().count("\n") > 1:
            return meaning_of(text, self._vocabulary, self._lexicons)
        meaning = parse(text, self._vocabulary, self._lexicons)
        if meaning.doubt and meaning.doubt.terms[0].kind == "item" and not self._is_blank(self.state.query):
            return parse(text, self._vocabulary, self._lexicons, self._listed())
        return meaning

    def say(self, text: str) -> Turn:
        """Take one turn. A request that the model refuses gets the reason as its reply, and changes nothing."""
        if self.state.pending and isinstance(text, str):
            text = answered(self.state.pending, text) or text
        meaning = self.understand(text)
        proposal = self.state.proposal
        undo, left = self.state.undo, self.state.left
        if left is not None and dict(left) != dict(self.state.query):  # it was edited since, as in a form
            undo, proposal = (*undo, left)[-UNDO_DEPTH:], None
        self.state = self.state.model_copy(update={"undo": undo, "pending": None, "proposal": None})
        try:
            turn = self._turn(text, meaning, proposal)
        except QueryError as error:
            turn = Turn(meaning.intent, None, str(error), self.state)
        if turn.understood and turn.understood.endswith(".."):  # after "Inc."
            turn = replace(turn, understood=turn.understood[:-1])
        if meaning.unread and turn.understood:
            turn = replace(turn, understood=f"{turn.understood} I did not understand {quoted(meaning.unread)}.")
        self.state = turn.state.model_copy(update={"left": turn.state.query})
        return replace(turn, state=self.state)

    def _turn(self, text: str, meaning: Meaning, proposal: Query | None) -> Turn:
        intent, state = meaning.intent, self.state
        if meaning.doubt:
            reply, pending = question_about(meaning.doubt, text, self._model.engine.corpus)
            return self._said(meaning, "One phrase has several meanings.", reply, pending=pending)
        if intent in ("ask", "steer", "what_if"):
            return self._change(meaning)
        if intent in ("why", "why_not", "compare", "detail", "audience"):
            return self._question(meaning)
        if intent == "undo" and state.undo:
            return self._shown(meaning, "Back to the request before.", state.undo[-1], state.undo[:-1])
        if intent == "reset":
            fresh = {"query": self._first, "undo": self._remembered(self._first), "focus": None}
            return self._said(meaning, "Start over.", self.opening(), **fresh)
        if intent == "yes" and proposal:
            return self._shown(meaning, "Make that change.", proposal)
        if intent == "more":
            return self._change(replace(meaning, slots=(Slot("k", f"+{MORE}"),)))
        if intent == "show":
            return self._shown(meaning, "Show the list.", state.query)
        if intent == "unknown":
            what = quoted(meaning.unread) if meaning.unread else "that"
            return self._said(meaning, None, f'I did not understand {what}. Say "help" for what I can do.')
        understood, reply = {
            "undo": ("Undo.", "There is nothing to undo."),
            "help": ("Help.", "\n".join([self.opening(), _STEERING, _QUESTIONS])),
            "thanks": ("Thanks.", "You are welcome."),
        }.get(intent, ("No change.", "The request stays as it is."))
        return self._said(meaning, understood, reply)

    def opening(self) -> str:
        """The question to begin with."""
        corpus = self._model.engine.corpus
        if self._vocabulary.for_requests:
            fields = corpus.deals.attributes.fields or corpus.items.attributes.fields
            return answers.missing(FIRST_QUERY, self._vocabulary, fields) or "Whom is the request for?"
        if self._user is not None:
            return f'Say "show the list", or what kind of {corpus.words.items} you are after.'
        return f"Which {corpus.words.user} is it for? Name one, describe them, or tell me what they already have."

    def _change(self, meaning: Meaning) -> Turn:
        if meaning.blocked:
            return self._said(meaning, None, f"I did not understand {quoted(meaning.unread)}, so nothing has changed.")
        if not meaning.slots:
            what = quoted(meaning.unread) if meaning.unread else "what should change"
            return self._said(meaning, None, f"I did not understand {what}. Name a value, an amount or a source.")
        slots = [Slot(slot.role, self._at(slot.value)) if slot.field == "rank" else slot for slot in meaning.slots]
        if self._vocabulary.for_requests and (like := meaning.values("like")):
            asked = self._allowed(self._first.model_copy(update={"user": None, "similar_to": like[0]}))
            return self._said(meaning, *answers.alike(self._model, like[0], asked.k))
        start = self._first if meaning.afresh else self._model.engine.spelled_out(self.state.query)
        if start.user is None and start.similar_to is None and self._user and not self._vocabulary.for_requests:
            start = start.model_copy(update={"user": self._user})
        query, words = self._editor(start).apply(slots)
        if meaning.intent != "what_if":
            restart = "Start over: " * (meaning.afresh and not self._is_blank(self.state.query))
            return self._shown(meaning, f"{restart}{words[0].upper()}{words[1:]}.", query)
        if dict(query) == dict(start):
            return self._said(meaning, f"What if: {words}.", "That is the request already, so nothing would change.")
        reply = answers.what_if(self._model, self._allowed(start), self._allowed(query))
        return self._said(meaning, f"What if: {words}.", f'{reply}\nSay "yes" to make that change.', proposal=query)

    def _question(self, meaning: Meaning) -> Turn:
        model, intent, query = self._model, meaning.intent, self.state.query
        subjects = [slot for slot in meaning.slots if slot.role != "user"][:2]
        if meaning.unread and len(subjects) < 1 + (intent == "compare"):
            return self._said(meaning, None, self._unknown_name(" ".join(meaning.unread)))
        for user in meaning.values("user"):
            query, _ = self._editor(query).apply([Slot("user", user)])
        if intent != "audience" and self._is_blank(query):
            return self._said(meaning, None, f"There is no list to ask about yet. {self.opening()}")
        query = self._allowed(query)
        items = [slot.value if slot.role == "item" else self._at(slot.value, query) for slot in subjects]
        if intent == "compare" and len(items) < 2:
            others = [self._at(FOCUS, query), *self._listed(query)]
            items = [*[item for item in dict.fromkeys(others) if item not in items][: 2 - len(items)], *items]
        item, entities = items[0] if items else self._at(FOCUS, query), model.engine.corpus.items
        title = entities.title(entities.place(item, absent=model.engine.overlay.hidden))
        if intent == "compare" and len(items) > 1:
            understood = f"Compare {title} with {entities.title(entities.place(items[1]))}."
            reply = answers.compare(model, item, items[1], query)
        elif intent == "audience":
            if self._bound:
                raise QueryError("That would name other users, which this conversation may not do.")
            understood, reply = f"Whom to offer {title}.", answers.audience(model, item, query.k)
        elif intent == "why_not":
            understood, reply = f"Why not {title}.", answers.why_not(model, item, query)
        else:
            understood = f"The whole ledger of {title}." if intent == "detail" else f"Why {title}."
            reply = answers.why(model, item, query, detailed=intent == "detail")
        return self._said(meaning, understood, reply, focus=item)

    def _editor(self, query: Query) -> Editor:
        return Editor(query, self._model.engine.corpus, self._vocabulary, self._model.engine.sources)

    def _unknown_name(self, name: str) -> str:
        engine, advice = self._model.engine, "Check the name."
        try:
            engine.corpus.items.place(name, engine.overlay.hidden)
        except QueryError as error:  # its near names help here, and its talk of ids does not
            advice = "".join(str(error).rpartition("Did you mean")[1:]) if "Did you mean" in str(error) else advice
        return f"I know no {engine.corpus.words.item} called {quoted((name,))}. {advice}"

    def _shown(self, meaning: Meaning, understood: str, query: Query, undo: tuple[Query, ...] | None = None) -> Turn:
        query = self._allowed(query)
        state = State(query=query, undo=self._remembered(query) if undo is None else undo)
        if self._is_blank(query):
            return Turn(meaning.intent, understood, self.opening(), state)
        result, said = self._model.recommend(query), []
        if meaning.intent == "steer" and not self._is_blank(self.state.query) and result.items == self._listed() != []:
            said.append("That leaves the order as it was.")
        said.append(answers.leader(result))
        if meaning.intent in ("ask", "show") and result and (query.needs != self.state.query.needs or not query.needs):
            said.append(answers.missing(query, self._vocabulary, self._model.engine.corpus.deals.attributes.fields))
        turn = Turn(meaning.intent, understood, "\n".join(filter(None, said)), state, result)
        return with_id_types(turn, self._model.report.reading.id_types)

    def _said(self, meaning: Meaning, understood: str | None, reply: str, **state: object) -> Turn:
        return Turn(meaning.intent, understood, reply, self.state.model_copy(update=state))

    def _remembered(self, query: Query) -> tuple[Query, ...]:
        now, undo = self.state.query, self.state.undo
        return undo if dict(query) == dict(now) else (*undo, now)[-UNDO_DEPTH:]

    def _allowed(self, query: Query) -> Query:
        if self._bound and query.user not in (None, self._user):
            raise QueryError("This conversation is for one user alone. Leave the other out of the request.")
        return self._vet(query)

    @staticmethod
    def _is_blank(query: Query) -> bool:
        about = (query.user, query.needs, query.history, query.attributes, query.ratings, query.similar_to, query.where)
        return not any((*about, query.context, query.rank_by, query.text))

    def _listed(self, query: Query | None = None) -> list[str]:
        query = self._allowed(query or self.state.query)
        return self._model.recommend(query, explain="score", style=None, precedent=None).items

    def _at(self, place: str, query: Query | None = None) -> str:
        """The item at a rank, or the one last spoken of."""
        if place == FOCUS and self.state.focus is not None:
            return self.state.focus
        items = [] if self._is_blank(query or self.state.query) else self._listed(query)
        rank = {FOCUS: 1, LAST: len(items)}.get(place) or int(float(place) if place != LAST else 0)
        if not 1 <= rank <= len(items):
            count = self._model.engine.corpus.words.count_items(len(items))
            raise QueryError(f"The list has {count}, so I cannot tell which you mean. Give its name.")
        return items[rank - 1]
