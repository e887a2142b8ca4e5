"""What a request needs, matched against the fields of past deals and of partners' forms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from whyrec.corpus.attributes import Attributes, as_number
from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError, suggestion
from whyrec.runtime.arrays import Floats


@dataclass(frozen=True)
class Need:
    visible: int  # how many rows of the deals precede the request
    deal: dict[str, list[int]] = field(default_factory=dict)  # deal field -> the features wanted
    numbers: dict[str, float] = field(default_factory=dict)  # deal field -> the exact figure
    form: dict[str, list[str]] = field(default_factory=dict)  # item field -> values, even if no form offers them
    untried: dict[str, list[str]] = field(default_factory=dict)  # deal field -> values that only forms have
    texts: dict[str, str] = field(default_factory=dict)  # deal field of text -> the words, known or not
    rivals: tuple[int, ...] = ()  # partners that are bidding too; -1 is one that the model does not know
    stated: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as the request put it

    @property
    def features(self) -> list[int]:
        """Of the deals, all that are wanted, field by field."""
        return [feature for wanted in self.deal.values() for feature in wanted]


def need_fields(corpus: Corpus) -> list[str]:
    deals, forms = corpus.deals.attributes, corpus.items.attributes
    return deals.fields + [name for name in forms.fields if name != "title" and not deals.find_field(name)]


def resolve_need(corpus: Corpus, stated: Mapping[str, Sequence[str]], visible: int, notes: list[str]) -> Need:
    """A value that no deal and no form has is left out, with a note."""
    deals, forms = corpus.deals.attributes, corpus.items.attributes
    need = Need(visible, stated=stated)
    for name in sorted(stated):
        deal_field, form_field = deals.find_field(name), forms.find_field(name)
        if not deal_field and not form_field:
            raise QueryError(f"No deal or form has a field {name!r}. {suggestion(name, need_fields(corpus))}")
        if deal_field and deals.kinds[deal_field] == "text" and (text := " ".join(stated[name]).strip()):
            need.texts[deal_field] = text
        for value in members_of(stated[name], deals, deal_field):
            features = deals.find(deal_field, value) if deal_field else []
            if deal_field and features:
                need.deal[deal_field] = sorted({*need.deal.get(deal_field, ()), *features})
                if deal_field in deals.numbers:
                    need.numbers[deal_field] = as_number(deal_field, value)
            if form_field and (features or forms.find(form_field, value)):
                need.form.setdefault(form_field, []).append(value)
                if deal_field and not features:
                    need.untried.setdefault(deal_field, []).append(value)
            elif not features:
                notes.append(deals.unseen(deal_field, value) if deal_field else forms.unseen(form_field or "", value))
    return need


def coverage(corpus: Corpus, need: Need) -> Floats:
    """By item, the share of what is wanted that its form offers, field by field; 1 if forms have no such field."""
    forms = corpus.items.attributes
    by_field = [
        np.mean([forms.rows_near(name, value) for value in values], axis=0)
        for name, values in need.form.items()
        if forms.kinds[name] != "text"
    ]
    return np.mean(by_field, axis=0) if by_field else np.ones(len(corpus.items))


def members_of(values: Sequence[str], deals: Attributes, deal_field: str | None) -> list[str]:
    """`a;b` is two values, as in a table's cell, unless some deal has it as one."""
    whole = deal_field and deals.kinds[deal_field] == "category"
    members = [
        member.strip()
        for value in values
        for member in ([value] if whole and deals.find(deal_field or "", value) else value.replace("|", ";").split(";"))
    ]
    return sorted({member.casefold(): member for member in members if member}.values())
