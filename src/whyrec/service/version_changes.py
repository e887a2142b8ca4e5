"""What sets a model apart from the one that it replaces. It gives counts and dates, and names nobody."""

from whyrec.model.model import Model
from whyrec.service.freshness import data_until
from whyrec.training.fitting import KEPT, NEW_PLAN


def changes(old: Model, new: Model) -> list[str]:
    before, after, found = old.report, new.report, []
    rows = [{own.table: own.rows_kept for own in report.reading.tables} for report in (before, after)]
    for table in rows[1] | rows[0]:
        if (was := rows[0].get(table, 0)) != (now := rows[1].get(table, 0)):
            found.append(f"{table}: {was:,} to {now:,} rows")
    for noun, was_in, now_in in (("users", set(old.users), set(new.users)), ("items", set(old.items), set(new.items))):
        if was_in != now_in:
            found.append(f"{noun}: {len(now_in - was_in):,} new, {len(was_in - now_in):,} gone")
    if (until := data_until(new)) and until != data_until(old):
        found.append(f"data until {until:%Y-%m-%d %H:%M}")
    read = before.carried.number if before.carried.store == after.carried.store else 0
    if (logged := after.carried.number - read) > 0:
        found.append(f"feedback: {logged:,} more record{'s' * (logged != 1)}")
    for verb, one, other in (("added", new, old), ("dropped", old, new)):
        if names := [name for name in one.engine.sources if name not in other.engine.sources]:
            found.append(f"sources {verb}: {', '.join(names)}")
    if why := next((note for note in after.notes if note.startswith((NEW_PLAN, KEPT))), None):
        found.append(why[0].lower() + why[1:-1])
    elif (old.weights, old.settings) != (new.weights, new.settings):
        found.append("new settings and weights")
    return found or ["other values in the same rows" if before.origin != after.origin else "the same data"]
