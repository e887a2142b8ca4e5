"""Experiments, and the group in which each user got their first list."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, func, select
from sqlalchemy.dialects import postgresql, sqlite

from whyrec.errors import ConfigError
from whyrec.experiment import Experiment
from whyrec.service.store_database import Database
from whyrec.service.store_removal import blank
from whyrec.service.store_tables import assignments, experiments, state

_PAGE = 50_000


@dataclass(frozen=True)
class Exposure:
    """What an experiment notes of a served list."""

    experiment: str
    variant: str
    items: Sequence[str] = ()
    known: bool = True  # whether the model's export held the user

    def columns(self) -> dict[str, object]:
        return {"experiment": self.experiment, "variant": self.variant, "items": json.dumps(list(self.items))}


def assign(writing: Connection, shown: Iterable[tuple[str, str, float, Exposure]]) -> None:
    """Each is a user's digest and id, a time and a list. Only a user's first counts."""
    rows = [
        {"person": person, "owner": owner, "time": time, "known": own.known, **own.columns()}
        for person, owner, time, own in shown
    ]
    if rows:
        insert = sqlite.insert if writing.dialect.name == "sqlite" else postgresql.insert
        writing.execute(insert(assignments).on_conflict_do_nothing(), rows)


class Experiments:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, experiment: Experiment) -> None:
        """Or go on with it. Other shares would move users between the groups."""
        files = {str(own.model) for own in experiment.variants.values() if own.model}
        with self._database.writing() as writing:
            old = writing.execute(experiments.select().filter_by(name=experiment.name)).first()
            begun = writing.scalar(select(assignments.c.person).filter_by(experiment=experiment.name).limit(1))
            if old and begun and (shares := json.loads(old.shares)) != experiment.planned:
                listed = ", ".join(f"{group} {share:g}" for group, share in shares.items())
                raise ConfigError(
                    f"The experiment {experiment.name} began with the shares {listed}. Others would move users "
                    "between its groups. Keep those, or give the experiment a new name."
                )
            files.update(json.loads(old.models) if old else ())
            row = {"shares": json.dumps(experiment.planned), "models": json.dumps(sorted(files))}
            if old:
                writing.execute(experiments.update().filter_by(name=experiment.name).values(row))
            else:
                head = writing.scalar(select(state.c.head))
                writing.execute(experiments.insert(), row | {"name": experiment.name, "head": head})

    def planned(self) -> dict[str, dict[str, float]]:
        """By experiment and group, the share of users."""
        return {row.name: json.loads(row.shares) for row in self._database.read(experiments.select())}

    def models(self) -> list[Path]:
        """Every file that has served as a variant."""
        rows = self._database.read(select(experiments.c.models))
        return sorted({Path(file) for row in rows for file in json.loads(row.models)})

    def sizes(self, name: str) -> dict[str, int]:
        counted = select(assignments.c.variant, func.count()).filter_by(experiment=name).group_by("variant")
        return {group: count for group, count in self._database.read(counted)}  # noqa: C416

    def assigned(self, name: str) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
        """Pages of the user, group, time, items as JSON, whether known, and the user's digest."""
        own = assignments.c
        page = select(own.owner, own.variant, own.time, own["items"], own.known, own.person).filter_by(experiment=name)
        last = ""
        while rows := self._database.read(page.where(own.person > last).order_by(own.person).limit(_PAGE)):
            yield rows
            last = rows[-1].person

    def erase(self, writing: Connection, person: str) -> int:
        return blank(writing, assignments, assignments.c.person == person)

    def erase_pitches(self, writing: Connection, item: str) -> None:
        """For a partner who is a person. Those who were shown them stay in their groups."""
        showing = assignments.select().where(assignments.c["items"].contains(json.dumps(item), autoescape=True))
        for row in writing.execute(showing).mappings().all():
            others = json.dumps([own for own in json.loads(row["items"]) if own != item])
            theirs = assignments.update().filter_by(experiment=row["experiment"], person=row["person"])
            writing.execute(theirs.values(items=others.ljust(len(row["items"]))))  # so that the row stays in place
