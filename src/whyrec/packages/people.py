"""An answer that lists users rather than items."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from whyrec.explain.answer import Answer
from whyrec.reason import Reason
from whyrec.result import Explained, cells_of
from whyrec.tabular import Cells, paragraphs, table_as_html


@dataclass(frozen=True, slots=True)
class UserPick(Explained):
    user: str
    title: str
    rank: int
    score: float
    why: Reason

    def to_dict(self) -> dict[str, Any]:
        named = {"user": self.user, "title": self.title, "rank": self.rank, "score": self.score}
        return named | self.explanation()


@dataclass(frozen=True, repr=False)
class People(Answer):
    """Users in order, best first. `notes` say why the list is short, or what it could not go by."""

    picks: tuple[UserPick, ...]
    notes: tuple[str, ...] = ()

    @property
    def users(self) -> list[str]:
        """The picks' ids."""
        return [pick.user for pick in self.picks]

    def __getitem__(self, index: int) -> UserPick:
        return self.picks[index]

    def __iter__(self) -> Iterator[UserPick]:
        return iter(self.picks)

    def __len__(self) -> int:
        return len(self.picks)

    def _cells(self) -> Cells:
        return cells_of(self.picks, "user")

    def _drawn(self) -> str:
        return table_as_html(self._cells()) + paragraphs(self.notes)

    def rows(self) -> Iterator[str]:
        for pick in self.picks:
            figure = f"{pick.score:.2f}" if pick.chance is None else f"{pick.chance:.1%}"
            yield f"{pick.rank}. {pick.title} ({figure})  {pick.reason}"
