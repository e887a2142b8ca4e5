"""Apply slots to a query, and say what they did."""

from collections.abc import Sequence
from typing import Any

from whyrec.corpus.attributes import figure, plain, spoken
from whyrec.dialogue.meaning import EVERY_SOURCE, STEERING, Slot
from whyrec.dialogue.vocabulary import Vocabulary
from whyrec.errors import QueryError
from whyrec.options import parse
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.rules import Exclude, Range
from whyrec.sources.wording import listed

VARIETY_STEP = 0.5
WEIGHT_STEP = 2
_SOMEONE = ("user", "history", "dislikes", "ratings", "without", "attributes", "needs", "offer")


class Editor:
    def __init__(self, query: Query, engine: Engine, vocabulary: Vocabulary) -> None:
        self._fields: dict[str, Any] = dict(query)
        self._engine, self._vocabulary = engine, vocabulary
        self._replaced: set[str] = set()
        self._said: list[str] = []

    def apply(self, slots: Sequence[Slot]) -> tuple[Query, str]:
        """The new query, and the changes in words."""
        # "France, not Germany" drops Germany as a need before France replaces it.
        for slot in sorted(slots, key=lambda slot: slot.role not in ("user", "avoid") or self._is_new(slot)):
            change = self._steer if slot.role in STEERING else self._state if slot.field else self._name
            self._said.append(change(slot))
        if any(slot.role != "like" for slot in slots) and any(self._fields[name] for name in _SOMEONE):
            self._fields["similar_to"] = None
        return parse(Query, self._fields, QueryError), "; ".join(dict.fromkeys(filter(None, self._said)))

    def _is_new(self, slot: Slot) -> bool:
        return slot.role == "avoid" and slot.value.casefold() not in map(str.casefold, self._values(slot.field))

    def _values(self, field: str) -> tuple[str, ...]:
        held = self._held(field)
        return held if isinstance(held, tuple) else ()

    def _held(self, field: str) -> object:
        stated = self._fields[self._vocabulary.targets[field]]
        return next((values for name, values in stated.items() if plain(name) == plain(field)), None)

    def _set(self, field: str, values: object) -> None:
        target = self._vocabulary.targets[field]
        others = {name: held for name, held in self._fields[target].items() if plain(name) != plain(field)}
        self._fields[target] = others | ({field: values} if values else {})

    def _state(self, slot: Slot) -> str:
        field, value, name = slot.field, slot.value, spoken(slot.field)
        values, rules = self._values(field), self._fields["rules"]
        if slot.role == "clear":
            self._set(field, None)
            return f"any {name}"
        if slot.role in ("at_most", "at_least"):
            held = self._held(field)
            bounds = held if isinstance(held, Range) and field in self._replaced else Range()
            self._set(field, bounds.model_copy(update={slot.role: float(value)}))
            self._replaced.add(field)
            return f"{name} {spoken(slot.role)} {figure(float(value))}"
        ban = Exclude(where={field: (value,)})
        if slot.role == "avoid":
            if not self._is_new(slot):
                self._set(field, tuple(held for held in values if held.casefold() != value.casefold()))
                return f"no longer {name} {value}"
            if not self._engine.corpus.items.attributes.find_field(field):
                return f"{name} {value} is not in the request, and stays out of it"
            self._fields["rules"] = (*(rule for rule in rules if rule != ban), ban)
            return f"no {self._engine.corpus.words.items} with {name} {value}"
        stale = [twin for twin in self._vocabulary.twins(field) if twin not in self._replaced and self._values(twin)]
        for twin in stale if slot.role == "want" else ():
            self._said.append(self._state(Slot("clear", field=twin)))
        number = field in self._vocabulary.numbers
        kept = values if (slot.role == "add" or field in self._replaced) and not number else ()
        self._set(field, tuple(dict.fromkeys((*kept, value))))
        self._fields["rules"] = tuple(rule for rule in rules if rule != ban)
        self._replaced.add(field)
        return f"{'also ' * (slot.role == 'add')}{name} {figure(float(value)) if number else value}"

    def _name(self, slot: Slot) -> str:
        fields, corpus, id_ = self._fields, self._engine.corpus, slot.value
        if slot.role == "clear":
            fields.update(where={}, exclude=(), only=None, rules=())
            return "no filters"
        if slot.role == "k":
            fields["k"] = int(id_) + fields["k"] * id_.startswith("+")
            return f"the top {fields['k']}"
        if slot.role == "user":
            if fields["user"] not in (None, id_):  # what was said of one customer is not true of the next
                fields.update(history=(), dislikes=(), ratings={}, without=(), attributes={})
            fields["user"] = id_
            return f"for {corpus.users.title(corpus.users.place(id_))}"
        title = corpus.items.title(corpus.items.place(id_))

        def put(name: str, present: bool) -> None:
            fields[name] = (*(item for item in fields[name] if item not in (id_, title)), *[id_] * present)

        if slot.role == "like":
            fields["where"] = {name: held for name, held in fields["where"].items() if name in self._replaced}
            fields.update(
                {name: Query.model_fields[name].get_default(call_default_factory=True) for name in _SOMEONE},
                similar_to=id_,
            )
            return f"{corpus.words.items} like {title}"
        if slot.role in ("have", "lack"):
            put("without", slot.role == "lack" and id_ not in fields["history"])
            put("history", slot.role == "have")
            return f"{'with' if slot.role == 'have' else 'without'} {title} in the history"
        if slot.role == "item":
            return f"nothing done about {title}"
        put("exclude", slot.role == "exclude")
        return f"not {title}" if slot.role == "exclude" else f"{title} is allowed"

    def _steer(self, slot: Slot) -> str:
        fields, source, name = self._fields, slot.value, spoken(slot.value)
        if slot.role == "variety":
            step = VARIETY_STEP if slot.value == "up" else -VARIETY_STEP
            fields["diversity"] = round(min(1, max(0, fields["diversity"] + step)), 6)
            return f"{'less' if step > 0 else 'more'} obvious picks, with diversity at {fields['diversity']:g}"
        if source == EVERY_SOURCE:
            fields.update(weights={}, rank_by=None)
            return "every source at its learned weight"
        if source not in self._engine.sources:
            sources = listed([spoken(known) for known in self._engine.sources])
            raise QueryError(f"This model does not use {name}. Its sources are {sources}.")
        weights = fields["weights"] = dict(fields["weights"])
        if slot.role == "only" and "rank_by" not in self._replaced:
            fields.update(weights={}, rank_by=source)
            self._replaced.add("rank_by")
            return f"rank only by {name}"
        if slot.role == "off":
            weights[source] = 0
            fields["rank_by"] = None if fields["rank_by"] == source else fields["rank_by"]
            return f"ignore {name}"
        if slot.role in ("on", "only"):
            weights[source] = 1
            return f"count {name}{' too' * (slot.role == 'only')}"
        factor = weights.get(source, 1)
        weights[source] = (factor * WEIGHT_STEP or 1) if slot.role == "more" else factor / WEIGHT_STEP
        return f"{name} at {weights[source]:g} times its weight"
