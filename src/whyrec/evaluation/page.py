"""The report: one HTML file that needs no script and no network."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from whyrec.errors import DataError
from whyrec.evaluation.results import Results
from whyrec.evaluation.sections import sections_of
from whyrec.evaluation.tables import describe
from whyrec.runtime.atomic import replacing


@dataclass(frozen=True, repr=False)
class Evaluation(Results):
    def to_html(self) -> str:
        templates = Environment(
            loader=PackageLoader("whyrec.evaluation"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        return templates.get_template("report.html").render(
            evaluation=self, summary=describe(self.setup), sections=sections_of(self)
        )

    def write_report(self, path: str | PathLike[str]) -> None:
        check_target(Path(path))
        try:
            with replacing(Path(path)) as draft:
                draft.write_text(self.to_html(), encoding="utf-8")
        except OSError as error:
            raise DataError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None

    def __repr__(self) -> str:
        return f"<whyrec.Evaluation: {self.verdict[0]}>"


def check_target(path: Path) -> None:
    """A slip of the hand must not replace someone's data with a page."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise DataError(f"The report is an HTML file, and {path} is not. Name it like report.html.")
    if not path.resolve().parent.is_dir():
        raise DataError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
