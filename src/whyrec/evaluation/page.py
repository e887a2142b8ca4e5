"""The report: one HTML file that needs no script and no network."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from whyrec.errors import DataError
from whyrec.evaluation.results import Evaluation
from whyrec.evaluation.sections import sections_of
from whyrec.evaluation.tables import describe
from whyrec.runtime.atomic import replacing


def render(evaluation: Evaluation) -> str:
    templates = Environment(
        loader=PackageLoader("whyrec.evaluation"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return templates.get_template("report.html").render(
        evaluation=evaluation, summary=describe(evaluation.setup), sections=sections_of(evaluation)
    )


def check_target(path: Path) -> None:
    """A slip of the hand must not replace someone's data with a page."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise DataError(f"The report is an HTML file, and {path} is not. Name it like report.html.")
    if not path.resolve().parent.is_dir():
        raise DataError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")


def write_page(path: Path, page: str) -> None:
    check_target(path)
    try:
        with replacing(path) as draft:
            draft.write_text(page, encoding="utf-8")
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
