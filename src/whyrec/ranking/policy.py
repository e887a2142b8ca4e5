"""What the rules do to one request: remove items, add ledger lines, and cap categories."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from whyrec.corpus.attributes import plain, spoken
from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.ranking.forecast import Forecast
from whyrec.ranking.promotion import promoted
from whyrec.ranking.resolve import Request
from whyrec.ranking.selection import describe, select
from whyrec.rules import Boost, Cap, Exclude, Only, Pin, Promote, Rule, Share
from whyrec.runtime.arrays import Floats, Ints, Mask, best_first, largest
from whyrec.sources.base import SMALLEST_CROWD, Said

PIN_STEP = 0.01
_NO_DEMAND = np.zeros(0)
DISLIKED, SEEN = "items that the user disliked", "items that the user already has"


@dataclass(frozen=True)
class Removal:
    rule: str
    text: str  # completes "Left out: "
    items: Mask


@dataclass(frozen=True)
class Adjustment:
    """A ledger line from a rule, by item; 0 where it does not apply."""

    rule: str
    text: str
    values: Floats
    topic: str = "rule"  # the kind of reason that it gives; none if it is no reason, as a random draw is not
    words: Callable[[Ints, list[float]], list[Said]] | None = None  # for items and their values, in place of the text
    usual: float = 0.0  # what every item gets of it, which is no reason for any

    def at(self, items: Ints) -> "Adjustment":
        return Adjustment(self.rule, self.text, self.values[items], self.topic, self.words, self.usual)

    def phrases(self, items: Ints, values: list[float]) -> list[Said]:
        return self.words(items, values) if self.words else [Said(None, self.text)] * len(values)


@dataclass
class Policy:
    corpus: Corpus
    removals: list[Removal] = field(default_factory=list)
    boosts: list[Adjustment] = field(default_factory=list)
    pins: list[int] = field(default_factory=list)
    promotes: bool = False  # a rule does, if not on this list
    promotion: tuple[int, str] | None = None  # this list's item, and the words of its line
    caps: list[tuple[str, int]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    forecast: list[Adjustment] = field(default_factory=list)  # if chances make the score, their lines but the sources'
    vouched: Mask | None = None  # and the items that have a chance, even where no source speaks for them
    chances: Forecast | None = None  # and the chances themselves, by item

    def removed(self) -> Mask:
        if len(self.removals) == 1:
            return self.removals[0].items
        removed = np.zeros(len(self.corpus.items), bool)
        for removal in self.removals:
            removed |= removal.items
        return removed

    def under(self, least: float | None, scores: Floats) -> list[Removal]:
        if least is None:
            return []
        return [Removal("min_score", f"items that score under {least:g}", (scores < least) & ~self.removed())]

    @property
    def placed(self) -> list[int]:
        """The items that rules put first, in order."""
        return [*self.pins, *(self.promotion or ())[:1]]

    def promoting(self, scores: Floats) -> Adjustment:
        """As a pin does."""
        (item, text), lifts = self.promotion or (0, ""), np.zeros(len(scores))
        lifts[item] = scores.max() + PIN_STEP - scores[item]
        return Adjustment("promote", text, lifts)

    def pinning(self, scores: Floats) -> Adjustment:
        """Lifts above the best of the whole catalogue, so that no filter changes a pinned item's score."""
        pins = list(dict.fromkeys(self.pins))
        lifts = np.zeros(len(scores))
        lifts[pins] = scores.max() + PIN_STEP * np.arange(len(pins), 0, -1) - scores[pins]
        return Adjustment("pin", "Pinned to the top by a rule", lifts)

    def top(self, items: Ints, scores: Floats, count: int) -> tuple[Ints, list[Removal]]:
        """The list from among these items, and what the caps kept out of it."""
        if not self.caps:
            return items[largest(scores, count)], []

        kept, capped = self.within_caps(map(items.item, best_first(scores, 8 * count)), count)
        return np.array(kept, int), capped

    def within_caps(self, ranked: Iterable[int], count: int) -> tuple[list[int], list[Removal]]:
        """The first items that break no cap, and those passed over on the way."""
        attributes = self.corpus.items.attributes
        passed = [np.zeros(len(self.corpus.items), bool) for _ in self.caps]
        listed: Counter[object] = Counter()
        kept: list[int] = []
        for item in ranked:
            values = [[(name, value) for value in attributes.exact(item, name)] for name, _ in self.caps]
            full = [at for at, (_, most) in enumerate(self.caps) if any(listed[v] >= most for v in values[at])]
            if full:
                passed[full[0]][item] = True
                continue
            listed.update({value for of_cap in values for value in of_cap})
            kept.append(item)
            if len(kept) == count:
                break
        texts = [f"items past the first {most} of each {spoken(name)}" for name, most in self.caps]
        return kept, [Removal("cap", text, items) for text, items in zip(texts, passed, strict=True)]


def policy_for(corpus: Corpus, request: Request, standing: Sequence[Rule], demand: Floats = _NO_DEMAND) -> Policy:
    """`standing` are the model's own rules; a request can add to them, and cannot lift them."""
    rules = [*standing, *request.query.all_rules()]
    policy, past = Policy(corpus, notes=list(request.notes)), request.block.histories

    def remove(rule: str, text: str, items: Ints) -> None:
        if len(items):
            mask = np.zeros(len(corpus.items), bool)
            mask[items] = True
            policy.removals.append(Removal(rule, text, mask))

    if share := request.query.congestion:
        if not len(demand):
            raise QueryError(
                "congestion needs a model of partners, fitted on deals or requests to connect. Leave it out."
            )
        policy.boosts.append(Adjustment("congestion", "Moved down: in heavy demand", -share * demand))
    remove("hidden", "items hidden since the fit", request.hidden)
    remove("dismissed", "items that the user dismissed", request.dismissed)
    # Until sensitive items are asked for, one removal covers them all, so no count tells who has one.
    withheld = request.withheld if request.query.sensitive else {}
    had, disliked = (np.array([at for at in withheld if withheld[at] * sign > 0], int) for sign in (1, -1))
    if corpus.has_sensitive:
        if not request.query.sensitive:
            policy.removals.append(Removal("sensitive", "sensitive items, which were not asked for", corpus.sensitive))
        if not (request.block.about_item or request.block.in_the_past):
            policy.boosts.append(_general_demand(corpus))
    if (user := request.block.users[0]) >= 0 and corpus.as_item[user] >= 0:
        remove("self", "the asker itself", corpus.as_item[[user]])
    if request.block.about_item:
        remove("seen", "the item asked about", past.item)
    else:
        remove("disliked", DISLIKED, np.concatenate((past.item[past.strength < 0], disliked)))
        own, offer = np.concatenate((past.item[past.taken], had)), request.block.offer
        if offer == "new" and request.query.rerank is None:
            remove("seen", SEEN, own)
        elif offer == "reorders":
            remove("new", "items that are new to the user", np.delete(np.arange(len(corpus.items)), own))
        if offer != "new" and not request.block.needs:
            remove("just_ordered", "items that the user has just ordered", np.intersect1d(request.just_ordered, own))
        if (
            (offer != "new" or request.query.worth)
            and not request.block.needs
            and (request.query.only or request.query.rerank) is None
        ):
            remove("charge", "fees and postage, unless `only` names them", np.flatnonzero(corpus.unquoted))
    remove("stock", "items that are out of stock", request.out_of_stock)
    if request.query.rerank is not None:
        policy.vouched = np.ones(len(corpus.items), bool)
    for rule in rules:
        _apply(policy, rule, request)
    return policy


def _general_demand(corpus: Corpus) -> Adjustment:
    """No source learns from the events of sensitive items, so this line orders them, alike for everyone."""
    takers = corpus.withheld_counts
    shares = takers * (takers >= SMALLEST_CROWD) / max(takers.max(), corpus.taker_counts.max(), 1)
    return Adjustment("sensitive", "Sensitive, and in general demand", shares)


def _apply(policy: Policy, rule: Rule, request: Request) -> None:
    items, needs = policy.corpus.items, request.block.needs
    selected = partial(select, policy.corpus, notes=policy.notes, visible=needs[0].visible if needs else None)
    match rule:
        case Exclude():
            policy.removals.append(Removal("exclude", describe(rule), selected(rule)))
        case Only():
            others = ~selected(rule)
            policy.removals.append(Removal("only", f"all but {describe(rule)}", others))
        case Boost():
            text = f"{'Raised' if rule.by > 0 else 'Lowered'} by a rule for {describe(rule)}"
            policy.boosts.append(Adjustment("boost", text, rule.by * selected(rule)))
        case Pin():
            policy.pins += map(items.place, rule.items)
        case Promote():
            chosen = np.flatnonzero(selected(rule) & ~policy.corpus.sensitive)
            chosen, policy.promotes = np.setdiff1d(chosen, request.hidden), True
            policy.promotion = policy.promotion or promoted(policy.corpus, request.block, chosen, rule.share)
        case Cap():
            policy.caps.append((items.attributes.field(rule.field, "items"), rule.most))
        case Share():
            _share(policy, rule, request)


def _share(policy: Policy, rule: Share, request: Request) -> None:
    """A partner has a value if its form says so or, where its form is silent, if a deal of its had it."""
    corpus, needs = policy.corpus, request.block.needs
    forms, deals = corpus.items.attributes, corpus.deals.attributes
    in_deals = deals.find_field(rule.field)
    on_forms = forms.find_field(rule.field) if in_deals else forms.field(rule.field, "items")
    name = spoken(on_forms or in_deals or "")
    if not (values := _own_values(corpus, rule, request)):
        policy.notes.append(f"A rule asks for a shared {name}, and the asker has none. State one.")
    sharing = np.zeros(len(corpus.items), bool)
    if in_deals:
        record = corpus.deals.record(needs[0].visible if needs else len(corpus.deals), 0)
        sharing = record.of_any([at for value in values for at in deals.find(in_deals, value)]).pursued > 0
    if on_forms:
        sharing &= forms.value_counts[on_forms] == 0
        for value in values:
            sharing |= forms.rows_with(on_forms, value)
    policy.removals.append(Removal("share", f"items with no {name} in common", ~sharing))


def _own_values(corpus: Corpus, rule: Share, request: Request) -> list[str]:
    """What the request needs comes first, then what it says of the asker, then what is on record."""
    query, block, name = request.query, request.block, rule.user_field or rule.field
    forms, users = corpus.items.attributes, corpus.users.attributes
    for stated in (query.needs, query.attributes):
        if given := [value for key, values in stated.items() if plain(key) == plain(name) for value in values]:
            return [member.strip() for value in given for member in {value, *re.split("[;|]", value)}]
    if rule.user_field:
        users.field(name, "users")
    user, user_field = int(block.users[0]), users.find_field(name)
    if user >= 0 and user_field and (recorded := users.exact(user, user_field)):
        return recorded
    own_form = block.histories.item[0] if block.about_item else corpus.as_item[user] if user >= 0 else -1
    form_field = forms.find_field(rule.field)
    return forms.exact(int(own_form), form_field) if own_form >= 0 and form_field else []
