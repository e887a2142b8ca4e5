"""A text that corrects itself: "Germany, sorry, I mean France"."""

import re
from dataclasses import replace

from whyrec.language.meaning import Slot
from whyrec.language.reading import Reader
from whyrec.language.stances import Stance

_CORRECTING = re.compile(
    r"\b(sorry|wait|actually|meant?|correction|oops|whoops|my (bad|mistake)|(scratch|strike|cancel|forget) that"
    r"|or rather|make (it|that)|second thoughts?|change (it|that)|typo|instead(?! of)|er+m?|update[d]?|changed to)\b"
    r"|, no ,|, no$"
)
_ADDING = re.compile(r"\b(also|too|as well|add|plus|and|or(?! rather)|either)\b")
_REACH = 20  # slots; no correction is about an older one


def corrected(reader: Reader) -> list[Slot]:
    """The slots, less those that a later one puts right. That one takes over their force, unless it has its own."""
    kept: list[tuple[Slot, int]] = []
    for slot, at in zip(reader.slots, reader.places, strict=True):
        earlier = [(old, place) for old, place in kept[-_REACH:] if 0 <= place < at and _subject(old) == _subject(slot)]
        if earlier and _corrects(reader, earlier[-1][1], at):
            old, plain = earlier[-1][0], reader.stances[at] == Stance.WANT
            if plain and slot.role in ("want", "item") and old.value != slot.value:
                said_again = old.role == "avoid" and not re.search(r"\bmeant?\b", reader.before(at))
                slot = slot if said_again else replace(old, value=slot.value, field=slot.field)
            rivals = {_side(slot)} | ({_side(old)} if old.value == slot.value else set())
            kept[-_REACH:] = [pair for pair in kept[-_REACH:] if pair not in earlier or _side(pair[0]) not in rivals]
            if (
                slot.role == "avoid"
                and old.role == "avoid"
                and not plain
                and not re.search("meant?", reader.before(at))
            ):
                kept.append((old, earlier[-1][1]))
        if slot.role in ("want", "add"):  # "it has no security team, and needs security"
            kept = [pair for pair in kept if pair[0] != Slot("avoid", slot.value, slot.field, "prefer")]
        kept.append((slot, at))
    return list(dict.fromkeys(slot for slot, _ in kept))


def _subject(slot: Slot) -> str:
    return slot.field or ("item" if slot.role in ("item", "exclude", "restore", "among") else slot.role)


def _side(slot: Slot) -> str:
    return "want" if slot.role in ("want", "add") else slot.role


def _corrects(reader: Reader, old: int, new: int) -> bool:
    """Whether the words between two things, or just after the second, take the first back."""
    between = reader.pieces[max(old + 1, new - 10) : new]
    words = " ".join(f"{', ' * piece.pause}{piece.word}" for piece in between) + " ," * reader.pieces[new].pause
    *_, found = None, *_CORRECTING.finditer(words)
    if found is None:
        return bool(re.match(r"(instead(?! of)|i meant?|sorry)\b", reader.after(new))) and new - old < 10
    return not _ADDING.search(
        f"{words[found.end() :]} {' '.join(reader.after(new).split()[:2]).removeprefix('or').removeprefix('and')}"
    )
