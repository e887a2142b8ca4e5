"""Findings in words, for someone who will not read a table."""

from collections.abc import Iterator
from math import ceil, floor, log10

from whyrec.lifecycle.intervals import Interval, boundary
from whyrec.lifecycle.results import Findings, OutcomeEffect

LONGEST_WAIT = 26  # weeks; a forecast beyond that is no use
_SMALL = 0.1  # of the usual amount; an interval that allows more than this has not shown that there is little effect


def rounded(value: float, width: float) -> str:
    """To about two digits of `width`, the range that it is known within; but what is not 0 never reads as 0."""
    if not value:
        return "0"
    digits = max(1 - floor(log10(width / 2 or abs(value))), -floor(log10(abs(value))))
    digits = min(digits, 0 if width >= 10 and abs(value) >= 0.5 else 4)
    return f"{round(value, digits):z,.{max(digits, 0)}f}".replace("-", "−")


def between(found: Interval) -> str:
    return f"between {rounded(found.low, found.high - found.low)} and {rounded(found.high, found.high - found.low)}"


def period(days: float) -> str:
    whole = max(round(days), 1)
    count, noun = (whole // 7, "week") if whole % 7 == 0 else (whole, "day")
    return f"{count} {noun}{'s' * (count != 1)}"


def weeks_to_go(effect: OutcomeEffect, days: float) -> int | None:
    """Until the interval would leave 0, if the gap grows in step with time and the noise with its root."""
    margin = effect.difference - effect.low if effect.difference > 0 else effect.high - effect.difference
    for weeks in range(1, LONGEST_WAIT + 1):
        later = days + 7 * weeks
        if abs(effect.difference) * (later / days) ** 0.5 > margin * boundary(later) / boundary(days):
            return weeks if weeks < 10 else 2 * ceil(weeks / 2)
    return None


def headline(found: Findings) -> str:
    if found.refusals:
        return f"No verdict. {found.refusals[0].message}"
    return _verdict(found, found.leading[0])


def details(found: Findings) -> Iterator[str]:
    """What follows the headline."""
    if found.refusals:
        yield from (own.message for own in found.refusals[1:])
        return
    first, *others = found.leading
    sizes = f"{first.accounts:,} accounts, against {found.groups[0].compared:,} in the control group"
    if first.sign:
        yield f"That is the total for {sizes}."
    else:
        yield f"So far the change in {first.outcome} could be anywhere {between(first.total)}, for {sizes}."
        if weeks_to_go(first, found.days):
            yield "The wait assumes that the gap is real and keeps growing. It may also be chance, and fade."
        else:
            yield "Waiting is unlikely to settle it. More accounts or a larger control group would."
    clear = [own for name in ("margin", "orders", "buyers") if (own := found.effect(name, first.group)) and own.sign]
    if clear := [own for own in clear if own is not first]:
        yield f"{'Also' if first.sign else 'Already'} clear: {'; '.join(map(_clear, clear))}."
    yield from _moving(found, first)
    yield from (_verdict(found, own) for own in others)


def _verdict(found: Findings, effect: OutcomeEffect) -> str:
    who = f" with {effect.group}" * (len(found.groups) > 2)
    if effect.sign:
        return f"About {_amount(effect)} in {period(found.days)}{who} ({_range(effect)})."
    if weeks := weeks_to_go(effect, found.days):
        return f"Too early to tell{who}: about {weeks} more week{'s' * (weeks != 1)}."
    if max(-effect.low, effect.high) > _SMALL * abs(effect.control_mean):
        return f"Too early to tell{who}: at this size it would take over {LONGEST_WAIT} more weeks."
    return f"No clear effect on {effect.outcome} in {period(found.days)}{who} ({between(effect.total)})."


def _amount(effect: OutcomeEffect) -> str:
    total, fewer = effect.total, "fewer" if effect.outcome in ("buyers", "orders") else "less"
    size = rounded(abs(total.difference), total.high - total.low)
    return f"{size} {'more' if total.difference >= 0 else fewer} {effect.outcome}"


def _range(effect: OutcomeEffect) -> str:
    """Of a clear effect, whose direction the words give."""
    total = effect.total
    return between(Interval(abs(total.difference), *sorted((abs(total.low), abs(total.high)))))


def _clear(effect: OutcomeEffect) -> str:
    return f"about {_amount(effect)} ({_range(effect)})"


def _moving(found: Findings, whole: OutcomeEffect) -> Iterator[str]:
    pitched, rest = found.effect("pitched", whole.group), found.effect("rest", whole.group)
    if not (pitched and rest and pitched.sign > 0):
        return
    if rest.sign < 0:
        yield "The pitched products sold more and the rest sold less, so some or all of those sales only moved."
    elif whole.sign > 0:
        yield "The pitched products sold more, and the rest show no clear loss."
    else:
        yield "The pitched products sold more. Whether those sales were new, or moved from the rest, is not yet clear."
