"""The options that make a batch a call list."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from whyrec.cli.query_options import Many


def _option(text: str, metavar: str | None = None, *names: str) -> Any:
    return Option(*names, help=text, metavar=metavar, rich_help_panel="Call lists")


Customers = Annotated[Path | None, _option("A table to take customers' columns from, as they stand.", "FILE")]
Carry = Annotated[Many, _option("Copy a customer's column to each row. Repeatable.", "COLUMN")]
By = Annotated[str | None, _option("A sheet for each value; a file for each if -o is a folder.", "COLUMN")]
Format = Annotated[
    Literal["xlsx", "csv", "tsv", "jsonl", "parquet"] | None,
    _option("Of the files in a folder. [default: xlsx]", None, "--format"),
]
CustomerWhere = Annotated[Many, _option("A condition on customers; also != < <= > >=.", "FIELD=VALUE")]
ActiveSince = Annotated[str | None, _option("Only customers active on this day or later.", "DATE")]
Top = Annotated[int | None, _option("Only the N accounts that are worth most.", "N")]
TopEach = Annotated[int | None, _option("The same, for each value of --by.", "N")]
Previous = Annotated[list[Path] | None, _option("An earlier output, or a folder of them. Repeatable.", "FILE")]
NoRest = Annotated[bool, _option("With --previous, rest no account and no pitch.", None, "--no-rest")]
OpenDeals = Annotated[bool, _option("List partners for the open deals in the model's data.", None, "--open-deals")]
Purpose = Annotated[Many, _option("win-back, overdue, cross-sell, due or all. [default: not due]", "NAME", "--purpose")]
RestDays = Annotated[int | None, _option("How long an account rests after a list. [default: 14]", "N")]
Stock = Annotated[Path | None, _option("A table of the items' stock today; also of their costs.", "FILE")]
Cost = Annotated[str | None, _option("The items' column of costs or margins. [default: by its name]", "COLUMN")]
Briefs = Annotated[Path | None, _option("A folder, or one .html file, for a page about each account.", "PATH")]
BriefsTop = Annotated[int | None, _option("Briefs only for the N accounts that are worth most.", "N")]
Experiment = Annotated[str | None, _option("Hold a random control group back, under this name.", "NAME")]
Control = Annotated[float | None, _option("The share to hold back. [default: as before, or 0.1]", "SHARE")]
Assignments = Annotated[Path | None, _option("Its table. [default: NAME.assignments.csv beside the list]", "FILE")]
