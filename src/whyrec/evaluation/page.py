"""The report: one HTML file that needs no script and no network."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from whyrec.errors import DataError
from whyrec.evaluation.results import Results
from whyrec.evaluation.sections import sections_of
from whyrec.evaluation.tables import describe
from whyrec.runtime.atomic import replacing


@dataclass(frozen=True, repr=False)
class Evaluation(Results):
    def to_html(self) -> str:
        parts = {"evaluation": self, "summary": describe(self.setup), "sections": sections_of(self)}
        return render("whyrec.evaluation", "report.html", **parts)

    def write_report(self, path: str | PathLike[str]) -> None:
        write_page(Path(path), self.to_html())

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
