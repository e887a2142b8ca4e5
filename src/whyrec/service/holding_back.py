"""Experiments on the service's call lists. One holds its control group back from all of them, until it is stopped."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError

from whyrec.batch.assignments import ENDING, mark
from whyrec.batch.calls.table import CallList
from whyrec.errors import DataError
from whyrec.experiment import USUAL_CONTROL, Name, Share
from whyrec.lifecycle.report import Effect
from whyrec.model.model import Model
from whyrec.options import Options
from whyrec.runtime.atomic import OWNER_ONLY_FOLDER, alone_in, replacing
from whyrec.service.store_errors import ConflictError
from whyrec.training.config import stated_in
from whyrec.training.report import Origin


class CallExperiment(Options):
    name: Name = Field(description="Decides the draw, so a new experiment needs a new one.")
    control: Share = Field(USUAL_CONTROL, description="The share of the listed accounts that nobody calls.")
    running: bool = Field(True, description="Whether the lists hold them back now.")


_EXPERIMENTS = TypeAdapter(list[CallExperiment])


@dataclass(frozen=True)
class CallExperiments:
    """Those of one model's file. They and their tables of assignments lie in a folder beside it."""

    model: Path

    def all(self) -> list[CallExperiment]:
        """The one that was last changed comes first. No other is running."""
        try:
            return _EXPERIMENTS.validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return []
        except (OSError, ValidationError):  # to go on would put the control group on the lists
            raise DataError(f"Cannot read {self._file.name} in {self._folder.name}. Restore or delete it.") from None

    def put(self, experiment: CallExperiment) -> None:
        """Start, stop or resume one."""
        try:
            self._folder.mkdir(OWNER_ONLY_FOLDER, exist_ok=True)
            with alone_in(self._folder), replacing(self._file) as draft:
                draft.write_bytes(_EXPERIMENTS.dump_json([experiment, *self._others(experiment)]))
        except OSError as error:
            raise DataError(f"Cannot keep the experiment beside the model: {error.strerror}. Make room.") from None

    def call_list(self, model: Model, **fields: Any) -> CallList:
        """Without the control group, if an experiment is running. Whoever it would list is assigned."""
        running = next((own for own in self.all() if own.running), None)
        if running is None:
            return model.call_list(**fields)
        table = self._table(running.name)
        calls = model.call_list(experiment=running.name, control=running.control, assignments=table, **fields)
        if calls.holdback:
            calls.holdback.keep(self.model)
            mark(self.model, table)
        return calls

    def effect(self, name: str, model: Model) -> Effect | None:
        """On the export that the model was fitted on. None until a list has assigned someone."""
        if not (table := self._table(name)).is_file():
            return None
        if (origin := model.report.origin).lack or not Path(origin.data).exists():
            raise DataError("The effect needs an export, and the model's is not at hand. Add one on the Data page.")
        return _effect(table, origin, table.stat().st_mtime_ns)

    def _others(self, experiment: CallExperiment) -> list[CallExperiment]:
        others = []
        for own in self.all():
            if own.name.casefold() != experiment.name.casefold():
                if own.running:
                    raise ConflictError(f"The experiment {own.name} is running. Stop it first.")
                others.append(own)
            elif (own.name, own.control) != (experiment.name, experiment.control):
                raise ConflictError(f"There is an experiment named {own.name}. Resume it, or choose another name.")
        return others

    @property
    def _folder(self) -> Path:
        return self.model.absolute().with_name(f"{self.model.name}.experiments")

    @property
    def _file(self) -> Path:
        return self._folder / "experiments.json"

    def _table(self, name: str) -> Path:
        return self._folder / f"{name}{ENDING}"


@lru_cache(1)
def _effect(table: Path, origin: Origin, _changed: int) -> Effect:
    """Reading the export takes seconds, and the page and its report ask in turn."""
    from whyrec.service.effects import effect  # it brings the reader, for which a start should not wait

    settings = stated_in(Path(origin.config) if origin.config else None) | json.loads(origin.overrides)
    return effect(table, origin.data or None, config=settings)
