"""Apply slots to a query, and say what they did."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from whyrec.corpus.attributes import figure, plain, spoken
from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.language.meaning import EVERY_SOURCE, STEERING, Slot
from whyrec.language.vocabulary import Vocabulary
from whyrec.options import parse
from whyrec.query import Query
from whyrec.rules import Boost, Exclude, Only, Range, Rule
from whyrec.sources.wording import abridged, listed

VARIETY_STEP = 0.5
WEIGHT_STEP = 2
PREFERENCE = 1.0  # what a preferred product gains
WORDS_SHOWN = 8
_SOMEONE = ("user", "history", "dislikes", "ratings", "without", "attributes", "needs", "offer")


class Editor:
    def __init__(self, query: Query, corpus: Corpus, vocabulary: Vocabulary, sources: Collection[str] = ()) -> None:
        self._fields: dict[str, Any] = dict(query)
        self._corpus, self._vocabulary, self._sources = corpus, vocabulary, sources
        self._replaced: set[str] = set()
        self._wanted: set[str] = set()  # the fields in which these slots want a value
        self._sized: set[str] = set()  # and those in which that value is no new limit
        self._said: list[str] = []

    def apply(self, slots: Sequence[Slot]) -> tuple[Query, str]:
        """The new query, and the changes in words."""
        self._wanted = {slot.field for slot in slots if slot.role in ("want", "add")}
        self._sized = {slot.field for slot in slots if slot.role == "want" and not slot.force and "*" not in slot.value}
        firm = {name for name in self._wanted if self._values(name, "where")}
        # "France, not Germany" drops Germany as a need before France replaces it.
        for slot in sorted(slots, key=lambda slot: slot.role not in ("user", "avoid") or self._is_new(slot)):
            if slot.role in ("want", "add") and not slot.force and slot.field in firm:
                slot = slot.forced("must")  # "France instead" after "only in Germany"
            change = self._steer if slot.role in STEERING else self._state if slot.field else self._name
            self._said.append(change(slot))
        if any(slot.role != "like" for slot in slots) and any(self._fields[name] for name in _SOMEONE):
            self._fields["similar_to"] = None
        return parse(Query, self._fields, QueryError), "; ".join(dict.fromkeys(filter(None, self._said)))

    def _is_new(self, slot: Slot) -> bool:
        return slot.role == "avoid" and slot.value.casefold() not in map(str.casefold, self._values(slot.field))

    def _target(self, field: str) -> str:
        return self._vocabulary.targets.get(field, "where")  # as for the figures of a partner's record

    def _values(self, field: str, target: str = "") -> tuple[str, ...]:
        held = self._held(field, target)
        return held if isinstance(held, tuple) else ()

    def _held(self, field: str, target: str = "") -> object:
        stated = self._fields[target or self._target(field)]
        return next((values for name, values in stated.items() if plain(name) == plain(field)), None)

    def _set(self, field: str, values: object, target: str = "") -> None:
        target = target or self._target(field)
        others = {name: held for name, held in self._fields[target].items() if plain(name) != plain(field)}
        self._fields[target] = others | ({field: values} if values else {})

    def _take_out(self, field: str, value: str, target: str = "") -> None:
        if values := self._values(field, target):
            self._set(field, tuple(held for held in values if held.casefold() != value.casefold()), target)

    def _lift(self, field: str, value: str | None = None, kinds: tuple[type, ...] = (Exclude, Only, Boost)) -> bool:
        """Take away the rules about one value of a field, or about any. Tells whether there was one."""

        def is_about(rule: Rule) -> bool:
            where = getattr(rule, "where", {})
            return isinstance(rule, kinds) and list(where) == [field] and (value is None or where[field] == (value,))

        rules = self._fields["rules"]
        self._fields["rules"] = tuple(rule for rule in rules if not is_about(rule))
        return len(rules) > len(self._fields["rules"])

    def _state(self, slot: Slot) -> str:
        field, name = slot.field, spoken(slot.field)
        if slot.role == "clear":
            self._set(field, None)
            self._set(field, None, "where")
            self._lift(field)
            for twin in filter(self._vocabulary.is_main, self._vocabulary.twins(field)):
                self._set(twin, None)
            return f"any {name}"
        if slot.role == "words":
            self._set(field, (" ".join([*self._values(field) * (slot.force == "also"), slot.value]),))
            known = self._vocabulary.known_words(slot.value) or slot.value.split()
            return f"the words {listed(abridged([f'“{word}”' for word in known], WORDS_SHOWN))}"
        if slot.role == "allow" and isinstance(held := self._held(field, "where"), Range):
            bounds = held.model_copy(update={slot.value: None})
            self._bound(field, bounds if bounds != Range() else None)
            return f"no {'lower' if slot.value == 'at_least' else 'upper'} limit on {name}"
        if field in self._vocabulary.numbers and slot.role == "want":
            slot = self._revised(slot)
        if slot.role == "allow":
            lifted = self._lift(field, slot.value) or slot.value in self._values(field, "where")
            self._take_out(field, slot.value, "where")
            return f"{name} {slot.value} is {'no longer' if lifted else 'not'} a condition"
        return {"at_most": self._limit, "at_least": self._limit, "avoid": self._avoid}.get(slot.role, self._want)(slot)

    def _revised(self, slot: Slot) -> Slot:
        """ "Double that" and "raise it to 2m" go by the amount or the one limit that the request has."""
        held = self._held(slot.field, "where")
        limits = held.model_dump(exclude_none=True) if isinstance(held, Range) else {}
        if is_factor := slot.value.startswith("*"):
            if not (before := [*limits.values()] if len(limits) == 1 else self._values(slot.field)):
                raise QueryError(f"The request has no {spoken(slot.field)} yet. Give the amount.")
            slot = replace(slot, value=f"{float(before[0]) * float(slot.value[1:]):.15g}")
        if len(limits) == 1 and (is_factor or slot.force):
            return Slot("at_least" if limits.keys() & {"at_least", "above"} else "at_most", slot.value, slot.field)
        return slot

    def _bound(self, field: str, bounds: Range | None) -> None:
        """The middle of the limits is the size of the deal, unless that is given too."""
        self._set(field, bounds, "where")
        if field not in self._sized and self._corpus.deals.attributes.find_field(field):
            limits = list(bounds.model_dump(exclude_none=True).values()) if bounds else []
            self._set(field, (f"{sum(limits) / len(limits):.15g}",) if limits else None)

    def _limit(self, slot: Slot) -> str:
        field, number = slot.field, float(slot.value)
        held = self._held(field, "where")
        bounds = (
            held if isinstance(held, Range) and (field in self._replaced or self._target(field) == "needs") else Range()
        )
        low, high = (number, bounds.at_most) if slot.role == "at_least" else (bounds.at_least, number)
        bounds = (
            Range(**{slot.role: number})
            if low and high and low >= high
            else bounds.model_copy(update={slot.role: number})
        )
        self._bound(field, bounds)
        self._replaced.add(field)
        return f"{spoken(field)} {spoken(slot.role)} {f'{number:.0%}' if field == 'win_rate' else figure(number)}"

    def _avoid(self, slot: Slot) -> str:
        field, value, name, was_wanted = slot.field, slot.value, spoken(slot.field), not self._is_new(slot)
        for own in (field, *self._vocabulary.twins(field)):
            self._take_out(own, value)
            self._take_out(own, value, "where")
        self._lift(field, value)
        target = self._target(field)
        plainly = not was_wanted if target == "where" else not (slot.force or (was_wanted and field in self._wanted))
        if target in ("where", "needs") and (slot.force == "must" or plainly):
            self._fields["rules"] += (Exclude(where={field: (value,)}),)
            return f"no {self._corpus.words.items} with {name} {value}"
        return (
            f"no longer {name} {value}" if was_wanted else f"{name} {value} is not in the request, and stays out of it"
        )

    def _want(self, slot: Slot) -> str:
        field, value, name, target = slot.field, slot.value, spoken(slot.field), self._target(slot.field)
        number, adds = field in self._vocabulary.numbers, slot.role == "add" or field in self._replaced
        if target == "where" and slot.force == "prefer":
            self._take_out(field, value)
            self._lift(field, value)
            self._fields["rules"] += (Boost(where={field: (value,)}, by=PREFERENCE),)
            return f"preferably {name} {value}"
        # A preference comes beside what is required, and does not replace it.
        adds |= slot.force == "prefer" and bool(self._values(field, "where"))
        for twin in self._vocabulary.twins(field):
            if not adds and twin not in self._replaced and self._values(twin):
                self._set(twin, None)
        if target == "needs" and not (field in self._replaced if number else adds):
            self._set(field, None, "where")
            self._lift(field, kinds=(Only,))
        self._set(field, tuple(dict.fromkeys((*self._values(field) * (adds and not number), value))))
        self._lift(field, value, (Exclude, Only) if slot.force == "prefer" else (Exclude,))
        self._replaced.add(field)
        if slot.force == "also":
            return ""
        said = f"{name} {figure(float(value)) if number else value}"
        if target != "needs" or number or slot.force not in ("must", "each"):
            if slot.force == "prefer":
                self._take_out(field, value, "where")
            return f"{'preferably ' if slot.force == 'prefer' else 'also ' * (slot.role == 'add')}{said}"
        required = self._values(field, "where")
        if slot.force == "each" and required and value not in required:
            self._fields["rules"] += (Only(where={field: (value,)}),)
            return f"and {said}"
        self._set(field, tuple(dict.fromkeys((*required, value))), "where")
        return f"or {said}" if required and value not in required else f"only {self._corpus.words.items} with {said}"

    def _name(self, slot: Slot) -> str:
        fields, corpus, id_ = self._fields, self._corpus, slot.value
        if slot.role == "clear":
            fields.update(where={}, exclude=(), only=None, rules=())
            return "no filters"
        if slot.role == "allow":  # the latest condition
            if not (required := [name for name, own in fields["where"].items() if not isinstance(own, Range)]):
                raise QueryError("The request has no such condition to loosen. Name the value.")
            values = listed(list(fields["where"][required[-1]]))
            self._set(required[-1], None, "where")
            return f"{spoken(required[-1])} {values} is no longer a condition"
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
        if slot.role == "rival":
            put("rivals", True)
            return f"against {title}"
        if slot.role == "among":
            put("exclude", False)
            fields["only"] = (*(fields["only"] if "only" in self._replaced else ()), id_)
            self._replaced.add("only")
            return f"{'or' if fields['only'][1:] else 'only'} {title}"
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
        if source not in self._sources:
            sources = listed([spoken(known) for known in self._sources])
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
