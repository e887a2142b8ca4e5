"""Ask which of several things a phrase means, and read the answer."""

from rapidfuzz import fuzz

from whyrec.corpus.attributes import spoken
from whyrec.corpus.corpus import Corpus
from whyrec.dialogue.state import Pending
from whyrec.language.english import SHAPING
from whyrec.language.lexicon import Term
from whyrec.language.meaning import Doubt
from whyrec.language.tokens import number_at, ordinal, phrase_of

MOST_CHOICES = 5
_FILLING = frozenset(("the", "one", "number", "please", "i", "mean", "meant", "option", "yes", "it", "is"))


def question_about(doubt: Doubt, text: str, corpus: Corpus) -> tuple[str, Pending]:
    terms = doubt.terms[:MOST_CHOICES]
    several_fields = len({term.field for term in terms}) > 1
    choices = tuple(_label(term, corpus, several_fields) for term in terms)
    lines = [f"Which do you mean by “{text[doubt.start : doubt.end]}”?"]
    lines += [f"{at}. {choice}" for at, choice in enumerate(choices, 1)]
    if rest := len(doubt.terms) - len(terms):
        lines.append(f"If it is one of the other {rest:,}, say it again with more of its name.")
    return "\n".join(lines), Pending(before=text[: doubt.start], after=text[doubt.end :], choices=choices)


def _label(term: Term, corpus: Corpus, with_field: bool) -> str:
    """Words that mean this term alone."""
    if term.field:
        return f"{spoken(term.field)} {term.value}" if with_field else term.value
    entities = corpus.items if term.kind == "item" else corpus.users
    title = entities.title(entities.place(term.value))
    return title if sum(other.casefold() == title.casefold() for other in entities.titles) == 1 else term.value


def answered(pending: Pending, text: str) -> str | None:
    """The doubtful sentence with the choice in its place; None if the text is no answer."""
    words = [word for word in phrase_of(text) if word not in _FILLING] or ["one"] * ("one" in phrase_of(text))
    choices = [choice for choice in pending.choices if phrase_of(choice) == phrase_of(text)]
    if not choices and len(words) == 1:
        number = number_at(words, 0)
        place = number[0] * number[1] if number else len(pending.choices) if words == ["last"] else ordinal(words[0])
        choices = [choice for at, choice in enumerate(pending.choices, 1) if at == place]
    if not choices and not SHAPING.issuperset(words):
        choices = [
            choice
            for choice in pending.choices
            if all(any(fuzz.ratio(word, own) >= 80 for own in phrase_of(choice)) for word in words)
        ]
    return f"{pending.before}{choices[0]}{pending.after}" if len(choices) == 1 else None
