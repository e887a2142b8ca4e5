"""Read a model's data again, refit it with its stored plan, and swap it in if it passes the checks."""

import json
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from whyrec.corpus.corpus import Corpus
from whyrec.errors import DataError, ModelFileError, WhyrecError
from whyrec.model.fit import Inputs, Location, intake
from whyrec.model.model import Model, load
from whyrec.runtime.progress import Progress, silent
from whyrec.service.freshness import CAUSES, Cause, Check, Outcome, Status, folder_of, require_origin, turn
from whyrec.service.refitting import feedback_for
from whyrec.service.refresh_checks import check_accuracy, check_columns, check_rows
from whyrec.service.store_errors import StoreDownError
from whyrec.service.version_changes import changes
from whyrec.service.versions import lineage_of, publish, replaced
from whyrec.training.config import load_config, locate
from whyrec.training.report import Origin, Report
from whyrec.training.stored_plan import StoredPlan

_REFUSALS: dict[str, tuple[Cause, str]] = {
    "columns": ("columns", "Export it as before, or pass --force to take it as it is."),
    "rows": ("rows", "Export it again, or pass --force if it is meant to be so."),
    "accuracy": ("worse", "Look at the data with `whyrec inspect`, or pass --force to take the new model."),
}


def refresh(
    path: str | PathLike[str],
    data: Location | None = None,
    *,
    config: Location | None = None,
    store: str | None = None,
    force: bool = False,
    replan: bool = False,
    progress: Progress = silent,
) -> Outcome:
    """Refit a model file on its data as that is now, with the store's feedback. A running service swaps it in.

    `data` and `config` take the place of those that the model remembers, from now on. `store` is a URL; by default it
    is the SQLite file beside the model. `force` learns every source again though nothing has changed, and swaps though
    a check fails. `replan` chooses the settings and weights anew, as a fit does.

    What goes wrong is in the outcome, and leaves the file as it was. Only a `path` that holds no model is raised.
    """
    path = Path(path)
    if not path.is_file():
        load(path)  # to say why
    with ExitStack() as holding:
        old = None if folder_of(path).is_dir() else load(path, mapped=False)  # no folder beside what is no model
        try:
            mine = holding.enter_context(turn(path))
        except OSError as error:
            reason = f"Cannot write in {folder_of(path)}: {error.strerror}. Make room, or allow writing there."
            return Outcome("failed", "cannot_write", reason, datetime.now(UTC))
        if mine is None:
            return Outcome("busy", None, f"Another refresh of {path} is running. Let it end.", datetime.now(UTC))
        run = _Run(path, store, force, progress)
        try:
            outcome = run.attempt(old or load(path, mapped=False), data, config, replan)
        except ModelFileError as error:
            mine.record(run.ended("failed", "setup", str(error)))
            raise
        except Exception as error:
            reason = f"{CAUSES['fault'][1]} Run `whyrec refresh` by hand to see the {type(error).__name__}."
            mine.record(run.ended("failed", "fault", reason))
            raise
        mine.record(outcome)
    return outcome


class _RefusedError(Exception):
    """With the check that failed."""


class _Run:
    def __init__(self, path: Path, store: str | None, force: bool, progress: Progress) -> None:
        self.path, self.store, self.force, self.progress = path, store, force, progress
        self.version: int | None = None
        self.checks: list[Check] = []
        self.began, self.writing = time.monotonic(), False

    def attempt(self, old: Model, data: Location | None, config: Location | None, replan: bool) -> Outcome:
        self.version = lineage_of(self.path, old).number
        try:
            return self._refit(old, data, config, replan)
        except _RefusedError:
            cause, advice = _REFUSALS[self.checks[-1].name]
            return self.ended("refused", cause, f"{self.checks[-1].detail} {advice}")
        except DataError as error:
            return self.ended("refused", "unreadable", str(error))
        except StoreDownError as error:
            return self.ended("failed", "store", str(error))
        except WhyrecError as error:
            return self.ended("failed", "cannot_write" if self.writing else "setup", str(error))

    def ended(self, status: Status, cause: Cause | None, reason: str, changed: list[str] | None = None) -> Outcome:
        seconds = round(time.monotonic() - self.began, 2)
        return Outcome(status, cause, reason, datetime.now(UTC), seconds, self.version, changed or [], self.checks)

    def _refit(self, old: Model, data: Location | None, config: Location | None, replan: bool) -> Outcome:
        origin = old.report.origin
        feedback, folded = feedback_for(self.path, old, self.store)
        (folder, file), overrides = self._places(origin, data, config), json.loads(origin.overrides)
        taken = intake(Inputs(folder, file, load_config(file, overrides), overrides), feedback, folded, self.progress)
        if not (self.force or replan) and (why := _why_not(old.report, taken.origin)):
            return self.ended("unchanged", None, why)
        reading = taken.material.reading
        self._judge(check_columns(old.report.reading, reading))

        def check(corpus: Corpus) -> None:
            self._judge(check_rows(old, reading, corpus, feedback))

        model = taken.fitted(self.progress, None if replan else StoredPlan(old.engine, old.report, self.force), check)
        self.progress("Comparing with the old model", 0, 1)
        self._judge(check_accuracy(old, model))
        self.progress("Saving", 0, 1)
        self.writing, changed = True, changes(old, model)
        with replaced(self.path) as current:
            if current is None or (current.report.origin, current.report.lineage) != (origin, old.report.lineage):
                return self.ended("busy", None, "A fit or a rollback replaced the model meanwhile, and that stands.")
            self.version = publish(self.path, model, current, self.store, "refresh", changed).report.lineage.number
        return self.ended("refreshed", None, f"Version {self.version} is in place.", changed)

    def _places(
        self, origin: Origin, data: Location | None, config: Location | None
    ) -> tuple[Path | None, Path | None]:
        """Data from a new place goes with its own config, or else with the model's."""
        if data is None:
            require_origin(self.path, origin)
            data, config = origin.data, config or origin.config
        elif not (config or locate(Path(data), None)[1]) and Path(origin.config).is_file():
            config = origin.config
        return locate(Path(data) if data else None, Path(config) if config else None)

    def _judge(self, check: Check) -> None:
        self.checks.append(check)
        if not (check.passed or self.force):
            raise _RefusedError


def _why_not(old: Report, new: Origin) -> str | None:
    """After a rollback, new feedback alone must not bring back the export that was to blame."""
    if new == old.origin:
        return "Neither the data, the config nor the feedback has changed."
    if (rejected := old.lineage.rejected) and (new == rejected or new.export == rejected.export != old.origin.export):
        return "The data is still that of the version which was rolled back. Pass --force to fit it all the same."
    return None
