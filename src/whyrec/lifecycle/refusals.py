"""Faults that would make any verdict wrong."""

from collections.abc import Iterator, Sequence

import polars as pl

from whyrec.data.values.cells import examples
from whyrec.experiment import CONTROL
from whyrec.lifecycle.results import Group, Refusal
from whyrec.lifecycle.sales import Sales, day_of
from whyrec.runtime.arrays import Floats, Mask

SURPRISE = 0.001  # a sound experiment fails a check this seldom
_MOST_MOVED = 0.05


def wrong_sizes(groups: Sequence[Group]) -> Iterator[Refusal]:
    """Groups with no planned share are counted together."""
    from scipy.stats import chisquare  # slow to import, and the service's start would wait for it

    total = sum(own.accounts for own in groups)
    planned = {own.group: (own.accounts, own.planned_share * total) for own in groups if own.planned_share}
    counts, expected = ([own[side] for own in planned.values()] for side in (0, 1))
    if (rest := total - sum(expected)) > 1e-6 * total:
        counts, expected = [*counts, total - sum(counts)], [*expected, rest]
    if len(counts) > 1 and chisquare(counts, [own * total / sum(expected) for own in expected]).pvalue < SURPRISE:
        sizes = "; ".join(
            f"{name} has {count:,} where about {due:,.0f} were due" for name, (count, due) in planned.items()
        )
        yield Refusal(
            "sizes",
            f"The groups' sizes are not as planned: {sizes}. Rows were probably lost, filtered or added. "
            "Use the assignments as they were written.",
        )


def moved_accounts(moved: int, total: int) -> Iterator[Refusal]:
    if moved > _MOST_MOVED * total:
        yield Refusal(
            "groups",
            f"{moved:,} of the {total:,} accounts are in more than one group. "
            "Give the assignments of one experiment, in which each account keeps its group.",
        )


def short_export(sales: Sales, starts: Floats, days: int | None) -> Refusal:
    first, last = day_of(starts.min()), day_of(sales.end - 1)
    if sales.end <= starts.min():
        cause = f"The export ends on {last}, before the window begins on {first}. Export the orders again, later."
    else:
        due, covered = day_of(starts.min() + (days or 0) - 1e-6), int(sales.end - starts.min())
        cause = f"The export ends on {last}, before the window of {days} days ends on {due}. Export the orders again"
        cause += f" after that day, or give --days {covered}." if covered else " after that day."
    return Refusal("window", cause)


def late_export(sales: Sales, starts: Floats) -> Refusal:
    return Refusal(
        "window",
        f"The export begins on {day_of(sales.start)}, when the window was over. "
        f"Export the orders from {day_of(starts.min())} on, and the year before.",
    )


def unjoined_ids(sales: Sales, assigned: pl.Series, expected: Mask) -> Iterator[Refusal]:
    """An export of the window alone lacks all who did not order. Its own ids then show that the two tables join."""
    found = assigned.is_in(sales.users.implode()).to_numpy()
    ordered = sales.lines["user"].unique()
    if 2 * found[expected].sum() < expected.sum() and 2 * ordered.is_in(assigned.implode()).sum() <= len(ordered):
        yield Refusal(
            "ids",
            f"Most ids do not join: the export has only {found.sum():,} of the {len(found):,} assigned accounts. It "
            f"lacks {examples(assigned.filter(~found))}, and has ids like {examples(sales.users)}. "
            "Export the same customers under the same ids, with their orders from before the start too.",
        )


def unlike_pasts(groups: pl.Series, has_past: Mask) -> Iterator[Refusal]:
    """Before the draw, the groups can differ only by chance. An export of the called accounts alone shows here."""
    from scipy.stats import hypergeom

    control = (groups == CONTROL).to_numpy()
    draw, found = hypergeom(len(control), int(has_past.sum()), int(control.sum())), int(has_past[control].sum())
    if 0 < control.sum() < len(control) and 2 * min(draw.cdf(found), draw.sf(found - 1)) < SURPRISE:
        yield Refusal(
            "ids",
            f"The export has earlier orders of {has_past[control].mean():.0%} of the control group, but of "
            f"{has_past[~control].mean():.0%} of the others. Either it leaves out accounts of one group, or the "
            "groups were not drawn at random. Export every customer's orders.",
        )


def too_few(groups: Sequence[Group]) -> Refusal:
    sizes = ", ".join(f"{own.compared:,} in {own.group}" for own in groups)
    return Refusal("too_few", f"There are too few accounts to compare: {sizes}. List more, or hold more of them back.")
