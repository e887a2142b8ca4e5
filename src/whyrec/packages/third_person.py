"""A reason speaks to the customer. In an audience or on a call list it is read by the seller."""

import re
from dataclasses import replace

from whyrec.corpus.corpus import Corpus
from whyrec.ranking.engine import Engine
from whyrec.reason import Reason

_THEY = {"you": "they", "your": "their", "yours": "theirs"} | {
    f"{word} you": f"{word} them" for word in ("like", "suit", "with")
}
# Beside partners, who are "they" already.
_THE_CUSTOMER = {"you": "the customer", "your": "the customer's", "yours": "the customer's"} | {
    f"you {verb}": f"the customer {singular}"
    for verb, singular in {"are": "is", "do": "does", "have": "has", "rate": "rates", "suit": "suits"}.items()
}
_PRONOUN = re.compile(r"\b[Yy]ou(?:rs?)?\b")


class ThirdPerson:
    """Rewords a text. Names and quoted words keep their pronouns."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        phrases = _THE_CUSTOMER if corpus.two_sided else _THEY
        self._phrases = phrases | {said.capitalize(): told.capitalize() for said, told in phrases.items()}
        items, users = corpus.items, corpus.users
        names = {*items.titles, *items.ids, *items.attributes.values, *users.titles, *users.attributes.values}
        kept = sorted((name for name in names if _PRONOUN.search(name)), key=len, reverse=True)
        turned = rf"\b(?:{'|'.join(sorted(self._phrases, key=len, reverse=True))})\b"
        self._pattern = re.compile("|".join([*(rf"{re.escape(name)}(?!\w)" for name in kept), "“[^”]*”", turned]))

    def __call__(self, text: str) -> str:
        if not _PRONOUN.search(text):
            return text
        return self._pattern.sub(lambda match: self._phrases.get(match[0], match[0]), text)

    def ledger(self, why: Reason) -> Reason:
        return replace(why, text=self(why.text), parts=tuple(map(self.ledger, why.parts)))


def third_person(engine: Engine) -> ThirdPerson:
    """Kept, since it reads every name."""
    kept: ThirdPerson | None = engine.memo.get("third person")
    if kept is None or kept.corpus is not engine.corpus:  # a form makes a new corpus
        kept = engine.memo["third person"] = ThirdPerson(engine.corpus)
    return kept
