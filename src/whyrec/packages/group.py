"""Items for several named users at once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.words import Words
from whyrec.errors import QueryError
from whyrec.explain.compare import scaled
from whyrec.options import Texts
from whyrec.packages.company import GroupPick, GroupResult, Member, called, ledger_with_rules, opening, refuse
from whyrec.query import Query
from whyrec.ranking.combine import Line
from whyrec.ranking.engine import Engine
from whyrec.ranking.ledger import write_ledgers
from whyrec.ranking.notes import actions
from whyrec.ranking.policy import Policy, Removal
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.rerank import DECIMALS
from whyrec.ranking.resolve import Request, resolve
from whyrec.reason import Entry, Reason
from whyrec.result import reasons_of
from whyrec.runtime.arrays import Floats
from whyrec.sources.social import Social

MOST_MEMBERS = 100
_ONE_PERSON = ("user", "history", "dislikes", "ratings", "without", "attributes", "similar_to", "style")
_TOLD = ", and would be told:"
_HAD = "items that a member has or disliked"


class GroupQuery(Query):
    """Items for 2 to 100 users, from the scores of their own lists. The ledger has a line for each member.

    What any member dislikes is left out, and so is what any has, unless `offer` says otherwise. A private user cannot
    be revealed.
    """

    for_one = False

    members: Texts = Field((), description="The users to choose for.")
    method: Literal["average", "least_misery"] = Field("average", description="The mean score, or the lowest.")
    reveal: Texts = Field((), description="Members whose own reasons, which quote their history, are shown.")

    @model_validator(mode="after")
    def _is_about_a_group(self) -> Self:
        refuse(self, _ONE_PERSON, "it is for one asker, and a group has `members`")
        refuse(self, ["sensitive"], "nobody is named beside a sensitive item")
        refuse(self, ["worth"], "a chance of purchase is one customer's")
        if not 2 <= len(self.members) <= MOST_MEMBERS:
            raise ValueError(f"A group needs from 2 to {MOST_MEMBERS} `members`, and this has {len(self.members):,}.")
        return self


def for_group(engine: Engine, query: GroupQuery) -> GroupResult:
    corpus, words = engine.corpus, engine.corpus.words
    alone = [engine.rank(query.model_copy(update={"user": member})) for member in query.members]
    members = [_member(corpus, one.request) for one in alone]
    if twice := [member for member, count in Counter(members).items() if count > 1]:
        raise QueryError(f"{twice[0].user!r} is in the group twice. Name each member once.")
    revealed = {_revealed(engine, members, name) for name in query.reveal}

    own = np.zeros((len(members), len(corpus.items)))
    for row, one in zip(own, alone, strict=True):
        for line in one.lines:
            row += line.values
    counts = _counts(query, own)
    # Added up by source, so that a large group costs the engine no more than one asker does.
    joint: dict[str, Line] = {}
    for count, one in zip(counts, alone, strict=True):
        for line in one.lines:
            before = joint.get(line.source.name)
            joint[line.source.name] = replace(line, values=count * line.values + (before.values if before else 0))
    policy = _joint_policy([one.policy for one in alone])
    # The dial and `spread` see no one member, and `spread` spends no place on what a member has.
    request = resolve(corpus, query, engine.overlay)
    had = [np.flatnonzero(removal.items) for removal in policy.removals if removal.rule in ("seen", "dismissed")]
    request = replace(request, hidden=np.concatenate([request.hidden, *had]))
    ranking = engine.rerank(request, policy, list(joint.values()))

    items = ranking.listed
    own, counts = own[:, items], counts[:, items]
    reasons = [_reasons(corpus, one, ranking, own[at]) if at in revealed else None for at, one in enumerate(alone)]
    picks = []
    for column, item in enumerate(items):
        title, score = corpus.items.title(item), float(ranking.scores[item])
        why = Reason("total", None, score, title)
        if query.explain != "score":
            shares = [
                _share(words, member, own.item(at, column), counts.item(at, column), told[column] if told else None)
                for at, (member, told) in enumerate(zip(members, reasons, strict=True))
            ]
            people = [
                _entry(share, told[column] if told else None) for share, told in zip(shares, reasons, strict=True)
            ]
            why = ledger_with_rules(title, ranking, item, shares, people, "Other members, and smaller evidence")
        text = _verdict(words, members, own[:, column])
        picks.append(GroupPick(corpus.items.ids[item], title, column + 1, score, why, tuple(members), text))
    return GroupResult(tuple(picks), tuple(ranking.notes), tuple(actions(ranking)))


def _member(corpus: Corpus, request: Request) -> Member:
    id_, place = str(request.block.user_id), int(request.block.users[0])
    return Member(id_, corpus.users.title(place) if place >= 0 else id_)


def _revealed(engine: Engine, members: Sequence[Member], name: str) -> int:
    found = [at for at, member in enumerate(members) if member.user == name]
    found = found or [at for at, member in enumerate(members) if member.title == name]
    if len(found) != 1:
        raise QueryError(f"`reveal` names {name!r}, who is not one member of the group. Give a member's id.")
    place = engine.corpus.users.find(user := members[found[0]].user)
    if engine.overlay.private.get(user, place is not None and engine.corpus.private[place]):
        raise QueryError(f"{name!r} is private, so their reasons stay hidden. Take them out of `reveal`.")
    return found[0]


def _counts(query: GroupQuery, own: Floats) -> Floats:
    """Members × items: how much of each member's own score counts. Those who tie for the lowest share it."""
    if query.method == "average":
        return np.full(own.shape, 1 / len(own))
    rounded = own.round(DECIMALS)
    lowest = rounded == rounded.min(axis=0)
    counts: Floats = lowest / lowest.sum(axis=0)
    return counts


def _joint_policy(policies: Sequence[Policy]) -> Policy:
    """What is removed for one is removed for all, in words that do not say for whom."""
    removed: dict[tuple[str, str], Removal] = {}
    for removal in (removal for policy in policies for removal in policy.removals):
        key = ("seen", _HAD) if removal.rule in ("seen", "disliked") else (removal.rule, removal.text)
        key = ("self", "the members themselves") if removal.rule == "self" else key
        removed[key] = Removal(*key, removal.items | removed.get(key, removal).items)
    counts, size = Counter(note for policy in policies for note in dict.fromkeys(policy.notes)), len(policies)
    notes = [f"For {count} of the {size} members: " * (count < size) + note for note, count in counts.items()]
    return replace(policies[0], removals=list(removed.values()), notes=notes)


def _reasons(corpus: Corpus, own: Ranking, ranking: Ranking, scores: Floats) -> list[Reason]:
    """A member's own ledgers. Their contacts are strangers to the other members, so that line is not split."""
    request, lines = own.request, [line.at(ranking.listed) for line in own.lines]
    ledgers = write_ledgers(corpus, request.block, ranking.listed, scores, lines, [], request.query.explain)
    return [
        replace(why, parts=tuple(replace(line, parts=()) if line.ref == Social.name else line for line in why.parts))
        for why in ledgers
    ]


def _share(words: Words, member: Member, score: float, count: float, ledger: Reason | None) -> Reason:
    text = f"{opening(member.title, words)} scores it {score:z.2f}" + ", but only the lowest score counts" * (not count)
    if not score:
        text = f"Nothing says whether {called(member.title, words)} would like it"
    parts = scaled(ledger, count).parts if ledger and count else ()
    return Reason("users", member.user, score * count, text + _TOLD * bool(parts), parts, {"score": score})


def _entry(share: Reason, ledger: Reason | None) -> Entry:
    """A revealed member's leading reason follows their score, unless it would name their contacts."""
    text = share.text.removesuffix(_TOLD)
    for own in reasons_of(ledger) if ledger else ():
        if own.kind not in ("contacts", "remainder") and own.value * share.value > 0:
            text += f"{_TOLD} {own.text}"
            break
    return Entry("member", (share.ref or "",), share.value, text, share.facts)


def _verdict(words: Words, members: Sequence[Member], scores: Floats) -> str:
    best, worst = int(scores.argmax()), int(scores.argmin())
    high, low = f"{scores[best]:z.2f}", f"{scores[worst]:z.2f}"
    if high == low:
        return f"Suits everyone alike ({high})"
    most, least = (called(members[at].title, words) for at in (best, worst))
    return f"Suits {most} most ({high}) and {least} least ({low})"
