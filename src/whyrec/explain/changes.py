"""Changes to a request: what `what_if` is asked about, and what `why_not` and `counterfactual` answer with."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import Field

from whyrec.corpus.attributes import plain, spoken
from whyrec.corpus.entities import Entities
from whyrec.errors import QueryError, suggestion
from whyrec.options import Options, Texts, parse
from whyrec.query import Query, Weight
from whyrec.sources.wording import listed

Values = Mapping[str, Sequence[str]]


class Changes(Options):
    """What `what_if` changes in a query, and what a remedy or a counterfactual proposes. An item can be changed in only
    one way.
    """

    history: Texts = Field((), description="Items to add to the history.")
    dislikes: Texts = Field((), description="Items to add as dislikes.")
    without: Texts = Field((), description="Items to take out of the history.")
    attributes: dict[str, Texts] = Field({}, description="New values for the asker's fields; none clears a field.")
    needs: dict[str, Texts] = Field({}, description="New values for the request's fields.")
    without_needs: dict[str, Texts] = Field({}, description="Values no longer needed; none drops the whole field.")
    context: dict[str, Texts] = Field({}, description="New values for the situation's fields; none clears a field.")
    weights: dict[str, Weight] = Field({}, description="Per source, a factor in place of the request's.")
    diversity: float | None = Field(None, ge=0, le=1, description="A new setting of the dial.")

    def applied_to(self, query: Query) -> Query:
        added = {*self.history, *self.dislikes}
        changed = {
            "history": (*(item for item in query.history if item not in self.dislikes), *self.history),
            "dislikes": (*(item for item in query.dislikes if item not in self.history), *self.dislikes),
            "ratings": {item: rating for item, rating in query.ratings.items() if item not in added},
            "without": (*(item for item in query.without if item not in added), *self.without),
            "attributes": _replaced(query.attributes, self.attributes),
            "needs": {
                name: values
                for name, values in _replaced(_dropped(query.needs, self.without_needs), self.needs).items()
                if values
            },
            "context": {name: values for name, values in _replaced(query.context, self.context).items() if values},
            "weights": query.weights | self.weights,
            "diversity": query.diversity if self.diversity is None else self.diversity,
        }
        return parse(Query, dict(query) | changed, QueryError)

    def in_words(self, items: Entities) -> str:
        """`with Anvil in the history and without the need for country DE`."""

        def titles(ids: Sequence[str]) -> str:
            return listed([items.title(items.place(id_)) for id_ in ids])

        phrases = [f"with {titles(self.history)} in the history"] if self.history else []
        phrases += [f"with a dislike of {titles(self.dislikes)}"] if self.dislikes else []
        phrases += [f"without {titles(self.without)}"] if self.without else []
        phrases += [f"with{'' if v else 'out'} {_field(name, v)}" for name, v in self.attributes.items()]
        phrases += [f"with {'a' if v else 'no'} need for {_field(name, v)}" for name, v in self.needs.items()]
        if dropped := [_field(name, values) for name, values in self.without_needs.items()]:
            phrases.append(f"without the need for {' or for '.join(dropped)}")
        phrases += [f"with{'' if v else 'out'} {_field(name, v)} in the context" for name, v in self.context.items()]
        phrases += [
            f"with {name} at {factor:g} times its weight" if factor else f"with {name} turned off"
            for name, factor in self.weights.items()
        ]
        phrases += [] if self.diversity is None else [f"with diversity at {self.diversity:g}"]
        return listed(phrases) if phrases else "with no change"

    def as_options(self) -> str:
        """As `whyrec what-if` takes them."""
        options = [("--with", item) for item in self.history]
        options += [("--with-dislike", item) for item in self.dislikes]
        options += [("--without", item) for item in self.without]
        options += _field_options("--with-attribute", "--without-attribute", self.attributes)
        options += _field_options("--with-need", "--without-need", self.needs)
        options += _field_options("--without-need", "--without-need", self.without_needs)
        options += _field_options("--with-context", "--without-context", self.context)
        options += [("--with-weight", f"{name}={factor:g}") for name, factor in self.weights.items()]
        options += [] if self.diversity is None else [("--with-diversity", f"{self.diversity:g}")]
        return shlex.join(word for option in options for word in option)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


def stated_needs(query: Query) -> list[tuple[str, str]]:
    return list(dict.fromkeys((name, value) for name, values in query.needs.items() for value in values))


def _field(name: str, values: Sequence[str]) -> str:
    return f"{spoken(name)} {listed(list(values))}" if values else spoken(name)


def _field_options(with_value: str, without_value: str, fields: Values) -> Iterator[tuple[str, str]]:
    for name, values in fields.items():
        yield from [(with_value, f"{name}={value}") for value in values] or [(without_value, name)]


def _replaced(stated: Values, new: Values) -> dict[str, Sequence[str]]:
    names = set(map(plain, new))
    return {name: values for name, values in stated.items() if plain(name) not in names} | dict(new)


def _dropped(needs: Values, unwanted: Values) -> dict[str, Sequence[str]]:
    left = dict(needs)
    for name, values in unwanted.items():
        fields = [field for field in needs if plain(field) == plain(name)]
        if not fields:
            raise QueryError(f"The request has no need {name!r} to drop. {suggestion(name, list(needs))}")
        stated = [value for field in fields for value in needs[field]]
        for value in values:
            if value.casefold() not in map(str.casefold, stated):
                raise QueryError(f"The request does not need {name} {value!r}. {suggestion(value, stated)}")
        gone = set(map(str.casefold, values or stated))
        left |= {field: [value for value in left[field] if value.casefold() not in gone] for field in fields}
    return left
