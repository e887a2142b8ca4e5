"""What a fit read, what it left out, and what it learned."""

from datetime import date, timedelta

from whyrec.cli.terminal import note, say
from whyrec.corpus.corpus import Corpus
from whyrec.data.reading import TableReading
from whyrec.drawing import bar
from whyrec.model.model import Model
from whyrec.ranking.dae import NAME, Dae
from whyrec.sources.registry import source_kinds
from whyrec.sources.wording import listed
from whyrec.training.dae import BLEND
from whyrec.training.fitting import NOT_ASKED

_MOST_NOTES = 5
# What the first of these columns that the data lacks would add.
_GAINS = {
    "events": {
        "time": "A column of dates would add what is rising, what comes next and what is due for a reorder.",
        "price": "A column of prices would add what each pick is worth.",
        "basket": "A column of order numbers would add what is bought in the same basket.",
    },
    "deals": {
        "time": "A column of closing dates would let recent deals count for more.",
        "won": "Lost bids, with a column of outcomes, would add each partner's chance of winning.",
        "user": "A column of buyers would add who has worked with whom.",
    },
}


def print_summary(model: Model, verbose: bool = False) -> None:
    """About a dozen lines."""
    reading, corpus = model.report.reading, model.engine.corpus
    for table in sorted(reading.tables, key=lambda table: table.table not in _GAINS):
        if table.table in _GAINS:
            print_reading(table)
        else:
            print_briefly(table)
    counts = [corpus.words.count_users(int(corpus.on_record.sum()))] * bool(corpus.on_record.any())
    say(f"{' and '.join([*counts, corpus.words.count_items(len(corpus.items))])}{_period(corpus)}.", "bold")
    has_events = any(table.table == "events" for table in reading.tables)
    for subject, rates in model.report.hit_rates.items():
        if subject != "requests" and "requests" in model.report.hit_rates and not has_events:
            continue  # whoever has only deals asks about deals
        asked = corpus.words.count_deals if subject == "requests" else corpus.words.count_users
        baseline = "the most frequent winners" if corpus.two_sided else "the best sellers"
        say(
            f"Tuned on the held-out data of {asked(int(rates['questions']))}, the top {rates['k']:.0f} had a right "
            f"answer for {rates['model']:.0%}, against {rates['baseline']:.0%} for {baseline}."
        )
    if not model.report.hit_rates:
        say(f"Not compared with best sellers. {model.report.validation.partition('. ')[0].removesuffix('.')}.")
    if gain := _gain(model):
        say(gain)
    notes = [*reading.notes, *model.report.notes]
    shown = notes if verbose or len(notes) <= _MOST_NOTES + 1 else notes[:_MOST_NOTES]
    note(shown)
    if verbose:
        print_account(model)
    else:
        more = f"{len(notes) - len(shown)} more notes, " if shown != notes else ""
        say(f"--verbose adds {more}the weights and the sources.")


def print_briefly(table: TableReading) -> None:
    columns = ", ".join(role if role == own else f"{role} = {own}" for role, own in table.columns.items())
    more = "".join(f"; left out: {reason} ({count:,})" for reason, count in table.left_out.items())
    more = f"; attributes: {_first(list(table.attributes))}" * bool(table.attributes) + more
    say(f"{table.table}: {table.rows_kept:,} rows, from {table.origin}; {columns}{more}")


def _first(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 8 else f"{', '.join(names[:6])} and {len(names) - 6} more"


def _period(corpus: Corpus) -> str:
    times = [time for time in (corpus.start, corpus.now, *corpus.deals.time[:1], *corpus.deals.time[-1:]) if time]
    days = [date(1970, 1, 1) + timedelta(seconds=float(time)) for time in times]
    return f", from {min(days)} to {max(days)}" if days else ", with no dates"


def _gain(model: Model) -> str | None:
    main, corpus = model.report.reading.tables[0], model.engine.corpus
    main = next((table for table in model.report.reading.tables if table.table in _GAINS and table.rows_kept), main)
    has = {*main.columns, *["price"] * ("amount" in main.columns or bool(corpus.items.attributes.find_field("price")))}
    has |= {"price", "basket"} if corpus.signals.rating_scale else set()
    gains = [gain for role, gain in _GAINS.get(main.table, {}).items() if role not in has]
    if set(corpus.items.attributes.fields) <= {"price", "title"}:
        gains.append(f"A category for each {corpus.words.item} would bring new {corpus.words.items} into lists.")
    if corpus.on_record.any() and not corpus.users.attributes.fields:
        gains.append(f"A column that describes each {corpus.words.user} would give newcomers lists of their own.")
    return next(iter(gains), None)


def print_account(model: Model) -> None:
    """Everything that the summary leaves out."""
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
        say(f"  attributes: {_first([f'{name} ({kind})' for name, kind in table.attributes.items()])}")
    if table.left_out:
        say(f"  left out: {', '.join(f'{reason} ({count:,})' for reason, count in table.left_out.items())}")


def print_weights(model: Model) -> None:
    weights = {situation: own for situation, own in model.weights.items() if any(own.values())}
    full = max(weight for own in weights.values() for weight in own.values())
    width = max(map(len, model.engine.sources)) + 2
    say(f"{'Weights':{width + 2}}{''.join(f'{situation:18}' for situation in weights)}".rstrip(), "bold")
    for name in model.engine.sources:
        cells = (f"{own[name]:4.2f} {bar(own[name], full)}" if own[name] else "-" for own in weights.values())
        say(f"  {name:{width}}{''.join(f'{cell:18}' for cell in cells)}".rstrip())
    say(f"  {model.report.validation}")
