"""What a fit read, what it left out, and what it learned."""

from whyrec.cli.terminal import note, say
from whyrec.data.reading import TableReading
from whyrec.drawing import bar
from whyrec.model.model import Model
from whyrec.ranking.dae import NAME, Dae
from whyrec.sources.registry import source_kinds
from whyrec.sources.wording import listed
from whyrec.training.dae import BLEND
from whyrec.training.fitting import NOT_ASKED


def print_account(model: Model) -> None:
    for table in model.report.reading.tables:
        print_reading(table)
    note([*model.report.reading.notes, *model.report.notes])
    say()
    print_weights(model)
    say()
    say("Settings", "bold")
    for name, settings in model.settings.items():
        if settings:
            say(f"  {name}: {', '.join(f'{key} = {_plain(value)}' for key, value in settings.items())}")
    if isinstance(trained := model.engine.blend.dials.get(NAME), Dae):
        scorer = "the blend" if trained.against == BLEND else trained.against
        say()
        say("DAE models", "bold")
        say(f"  {listed(list(trained.models))}, which learned the scores of {scorer}")
        say("  Ask with --style dae for their reasons, or with --diversity 0.3 --dial dae.")
    if unfitted := {name: why for name in source_kinds() if (why := model.engine.unfitted.get(name))}:
        say()
        say("Not fitted", "bold")
        for name, why in unfitted.items():
            if why != NOT_ASKED:
                say(f"  {name}: {why}")
        if unasked := [name for name, why in unfitted.items() if why == NOT_ASKED]:
            say(f"  not asked for: {', '.join(unasked)}")
    say()


def _plain(value: object) -> str:
    """As it is written in `whyrec.toml`."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_plain, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def print_reading(table: TableReading) -> None:
    say(f"{table.table}: {table.rows_kept:,} of {table.rows_read:,} rows, from {table.origin}", "bold")
    columns = (role if role == own else f"{role} = {own}" for role, own in table.columns.items())
    say(f"  columns: {', '.join(columns)}")
    if table.attributes:
        say(f"  attributes: {', '.join(f'{name} ({kind})' for name, kind in table.attributes.items())}")
    for reason, count in table.left_out.items():
        say(f"  left out: {reason} ({count:,})")


def print_weights(model: Model) -> None:
    weights = {situation: own for situation, own in model.weights.items() if any(own.values())}
    full = max(weight for own in weights.values() for weight in own.values())
    width = max(map(len, model.engine.sources)) + 2
    say(f"{'Weights':{width + 2}}{''.join(f'{situation:18}' for situation in weights)}".rstrip(), "bold")
    for name in model.engine.sources:
        cells = (f"{own[name]:4.2f} {bar(own[name], full)}" if own[name] else "-" for own in weights.values())
        say(f"  {name:{width}}{''.join(f'{cell:18}' for cell in cells)}".rstrip())
    say(f"  {model.report.validation}")
