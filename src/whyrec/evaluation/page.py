"""The report: one HTML file that needs no script and no network."""

from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from whyrec.errors import DataError
from whyrec.evaluation.results import Results
from whyrec.evaluation.sections import sections_of
from whyrec.evaluation.tables import describe
from whyrec.runtime.atomic import replacing
from whyrec.tabular import Cells, Tabular, paragraphs


@dataclass(frozen=True, repr=False)
class Evaluation(Results, Tabular):
    """What `evaluate` found. Intervals are of 95%, from 2,000 bootstrap resamples of the users or deals.

    A row's `ranking` has means over its lists, in which an empty list scores 0:

    - `ndcg`: the sum of 1 / log₂(rank + 1) over the right answers, over the best possible.
    - `hit_ratio`: whether there is one. `mrr`: 1 over the rank of the first.
    - `precision`, `recall`: those listed, over k and over all of them. `f1` is their harmonic mean.
    - `map`: the precision at each one listed, summed, over all of them.
    - `accuracy`: the share of the catalogue that is rightly listed or rightly left out.

    Its `variety` has `distinct_items`; `list_distance`, the share of items in which two lists differ; `gini`, the
    inequality of exposure; `diversity`, the Jaccard distance within a list; `novelty`, −log₂ of an item's share of
    users; and `surprise`, its distance from the nearest item that the user liked.

    `ratings` has `mae` and `rmse`, and `wins` has `log_loss` and `brier`. `purchases` sets stated chances against what
    was bought. `tradeoff` has the dial at each tenth, beside three re-rankers of the items above a threshold: `RPR` by
    the lowest score, `RCC` by the fewest takers, and `5D` by how unusual the score is for the item.

    `fidelity` cuts each explanation to 3 items of the history, or one need, as named by the `ledger`, by `cosine` and
    by `chance`. Compare them on one model only. After Baklanov et al. (2025), but for the first two:

    - `soundness`: the share of them whose removal lowers the score. `completeness`: their share of the ledger's terms.
    - `pos`: whether the pick stays listed without them. `cdcg`: 1 / log₂(1 + that rank). Lower is better.
    - `deletion`, `insertion`: its score without them, and with them alone, over its whole score.
    """

    def to_html(self) -> str:
        """The report, with charts."""
        parts = {"evaluation": self, "summary": describe(self.setup), "sections": sections_of(self)}
        return render("whyrec.evaluation", "report.html", **parts)

    def write_report(self, path: str | PathLike[str]) -> None:
        """Write the report as one file."""
        write_page(Path(path), self.to_html())

    def _cells(self) -> Cells:
        """A row for each way of making lists. `low` and `high` bound a 95% interval."""
        ranking, variety = list(self.rows[0].ranking), list(self.rows[0].variety)
        spans = ["ndcg_low", "ndcg_high", "blend_lead", "blend_lead_low", "blend_lead_high"]
        rows = [
            [
                *(row.name, row.role),
                *(row.ranking[metric].value for metric in ranking),
                *(row.ranking["ndcg"].low, row.ranking["ndcg"].high),
                *(row.blend_lead.value, row.blend_lead.low, row.blend_lead.high),
                *(row.variety[metric] for metric in variety),
            ]
            for row in self.rows
        ]
        return Cells({"name": str, "role": str, **dict.fromkeys([*ranking, *spans, *variety], float)}, rows)

    def _drawn(self) -> str:
        sections = "".join(
            f"<details{' open' * (not at)}><summary>{escape(section.title)}</summary>"
            f"{paragraphs([section.text])}{section.table.to_html()}</details>"
            for at, section in enumerate(sections_of(self))
        )
        return paragraphs([describe(self.setup), *self.verdict]) + sections + paragraphs(self.notes)

    def __repr__(self) -> str:
        return f"<whyrec.Evaluation: {self.verdict[0]}>"


def render(package: str, template: str, **values: object) -> str:
    """A template of any package may include this one's `style.html`."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("whyrec.evaluation")])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return templates.get_template(template).render(values)


def write_page(path: Path, html: str) -> None:
    check_target(path)
    try:
        with replacing(path) as draft:
            draft.write_text(html, encoding="utf-8")
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def check_target(path: Path) -> None:
    """A slip of the hand must not replace someone's data with a page."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise DataError(f"The report is an HTML file, and {path} is not. Name it like report.html.")
    if not path.resolve().parent.is_dir():
        raise DataError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
