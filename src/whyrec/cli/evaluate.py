"""`whyrec evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import whyrec
from whyrec.cli.fit import (
    Cluster,
    Columns,
    ConfigPath,
    Dae,
    DataPath,
    DateOrder,
    Decimal,
    Holdout,
    Sources,
    TextModel,
    settled,
    source_names,
)
from whyrec.cli.query_options import AsJson

if TYPE_CHECKING:
    from whyrec.evaluation.page import Evaluation
    from whyrec.evaluation.tables import Table
    from whyrec.evaluation.training_part import TrainingPart


def evaluate(
    data: DataPath,
    split: Annotated[
        Literal["time", "tail", "last", "random", "cold", "deals"] | None,
        Option(help="What to hold out. [default: deals, time or tail, as the data allows]"),
    ] = None,
    k: Annotated[int | None, Option("-k", metavar="N", help="The length of the lists. [default: 10]")] = None,
    test_share: Annotated[float | None, Option(metavar="0..1", help="The share held out. [default: 0.2]")] = None,
    max_users: Annotated[
        int | None, Option(metavar="N", help="The most users or deals to score. [default: 2000]")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Decides every random draw. [default: 0]")] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with charts.")] = None,
    config: ConfigPath = None,
    column: Columns = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    holdout: Holdout = None,
    sources: Sources = None,
    dae: Dae = None,
    text_model: TextModel = None,
    baselines: Annotated[
        str | None, Option(metavar="A,B", help="Also test these sources, each alone, such as logistic,din.")
    ] = None,
    compare: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Also score another system's lists: a table of user, item, and rank or score."),
    ] = None,
    save_split: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Only write the training part and the questions, for a system to --compare."),
    ] = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Test a fit on held-out data, beside baselines."""
    from whyrec.cli.terminal import note, print_json, progress_bar, say
    from whyrec.evaluation.page import check_target

    if report:
        check_target(report)
    given: dict[str, Any] = {"split": split, "k": k, "test_share": test_share, "max_users": max_users, "seed": seed}
    given |= {"config": config, "holdout": holdout, "dae": dae, "text_model": text_model}
    given |= {"sources": source_names(sources), "baselines": source_names(baselines)}
    given |= settled(column, date_order, decimal)
    if save_split:
        if compare or report or as_json:
            raise whyrec.ConfigError("--save-split tests nothing. Leave out --compare, --report and --json.")
        _save(whyrec.training_part(data, **given), save_split)
        return
    with whyrec.on_cluster(cluster), progress_bar() as progress:
        evaluation = whyrec.evaluate(data, compare=compare, progress=progress, **given)
    if as_json:
        print_json(evaluation.to_dict())
    else:
        note(evaluation.notes)
        _print_evaluation(evaluation)
    if report:
        evaluation.write_report(report)
        say(f"Wrote the report to {report}.", stderr=True)


def _save(part: "TrainingPart", folder: Path) -> None:
    from whyrec.cli.terminal import say

    part.write(folder)
    key = part.questions.columns[0]
    say(f"Wrote {', '.join(f'{name}.parquet' for name in part.tables)} to {folder}, without {part.held_out}.")
    say(f"Train on those, and make a list for each {key} in questions.parquet ({len(part.questions):,}).")
    say(f"Then run this again with --compare FILE in place of --save-split. FILE has {key}, item, and rank or score.")


def _print_evaluation(evaluation: "Evaluation") -> None:
    from whyrec.cli.terminal import say
    from whyrec.evaluation.sections import sections_of
    from whyrec.evaluation.tables import describe

    say(describe(evaluation.setup))
    for section in sections_of(evaluation):
        say()
        say(section.title, "bold")
        say(section.text, "dim")
        print_table(section.table)
    say()
    say("Verdict", "bold")
    for sentence in evaluation.verdict:
        say(sentence)


def print_table(table: "Table") -> None:
    """Columns that do not fit the terminal follow in a second block, so that no row wraps."""
    from whyrec.cli.terminal import console, say

    rows = [table.header, *(row for group in table.groups for row in group)]
    first, *widths = (2 + max(map(len, column)) for column in zip(*rows, strict=True))
    blocks: list[dict[int, int]] = [{}]
    for column, width in enumerate(widths, 1):
        if blocks[-1] and first + sum(blocks[-1].values()) + width > console().width:
            blocks.append({})
        blocks[-1][column] = width
    for block in blocks:
        for place, group in enumerate([[table.header, *table.groups[0]], *table.groups[1:]]):
            say()
            for at, row in enumerate(group):
                cells = "".join(row[column].rjust(width) for column, width in block.items())
                say(f"  {row[0]}".ljust(first) + cells, "cyan" * (place == 0 and at == 1))
