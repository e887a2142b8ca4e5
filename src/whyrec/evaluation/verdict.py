"""The figures in plain words. Nothing is called better unless its paired interval leaves out 0."""

from collections.abc import Sequence

from whyrec.evaluation.results import Reorders, Row
from whyrec.sources.wording import listed


def best_baseline(rows: Sequence[Row]) -> Row:
    rivals = [row for row in rows if row.role in ("baseline", "alone")]
    return max(rivals, key=lambda row: row.ranking["ndcg"].value)


def verdict(rows: Sequence[Row], k: int) -> list[str]:
    blend, best = rows[0], best_baseline(rows)
    sentences = [_against(blend, best, "the best baseline", k)]
    simple = [row for row in rows if row.role == "baseline" and row is not best]
    if simple and best.role == "alone":
        description = "the simple baseline" if len(simple) == 1 else "the best of the other baselines"
        sentences.append(_against(blend, best_baseline(simple), description, k))
    sentences += [_against(blend, row, "the other system", k) for row in rows if row.role == "compared"]
    return sentences + _worth_keeping([row for row in rows if row.role == "without"])


def verdict_on_reorders(reorders: Reorders | None, k: int) -> list[str]:
    if not reorders:
        return []
    blend, frequent = reorders.rows[:2]
    return [_against(blend, frequent, "the simple baseline", k, "On reorders, the blend")]


def _against(blend: Row, rival: Row, description: str, k: int, subject: str = "The blend") -> str:
    lead, ours, theirs = rival.blend_lead, blend.ranking["ndcg"].value, rival.ranking["ndcg"].value
    standing = "ahead of" if lead.low > 0 else "behind" if lead.high < 0 else "level with"
    chance = "p < 0.001" if lead.p_value < 0.001 else f"p = {lead.p_value:.3f}"
    caveat = " The gap could be chance." * (standing == "level with" and ours != theirs)
    return (
        f"{subject} is {standing} {description}, {rival.name}: NDCG@{k} is {ours:.3f} against {theirs:.3f} "
        f"({lead.value:+z.3f}, 95% interval {lead.low:+z.3f} to {lead.high:+z.3f}, {chance}).{caveat}"
    )


def _worth_keeping(without: Sequence[Row]) -> list[str]:
    groups: dict[str, list[str]] = {
        "Worth keeping, as lists are worse without: {}.": [],
        "Lists were better without: {}. Confirm that on another split before dropping any.": [],
        "No clear loss without: {}. Sources can stand in for each other, so drop one at a time.": [],
        "Made no difference to any list of the blend: {}.": [],
    }
    helpful, harmful, unclear, idle = groups.values()
    for row in sorted(without, key=lambda row: -row.blend_lead.value):
        lead = row.blend_lead
        group = idle if row.same_as_blend else helpful if lead.low > 0 else harmful if lead.high < 0 else unclear
        group.append(row.source or row.name)
    return [sentence.format(listed(names)) for sentence, names in groups.items() if names]
