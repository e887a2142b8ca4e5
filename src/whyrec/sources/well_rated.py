"""What is rated above the average."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import Choices, Said, by_item
from whyrec.sources.item_vector import ItemVector


class WellRatedSettings(Options):
    prior: float = Field(10, ge=0, description="Average ratings added to each item's, so that few say little.")


@dataclass(frozen=True)
class WellRated(ItemVector[WellRatedSettings]):
    """An item's damped mean rating, less the mean of all ratings.

    That is Σ (rating − the mean) / (its number of ratings + prior).
    """

    margin: Floats
    means: Floats
    counts: Ints
    overall: float

    name = "well_rated"
    topic = "ratings"
    Settings = WellRatedSettings
    heading = "Well rated"
    heading_against = "Rated below average"
    axes = by_item("margin", "means", "counts")
    default_weight = 0.2
    tallies = ("margin", "means", "counts", "overall")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        corpus = data.corpus
        enough = corpus.signals.rating_scale or corpus.two_sided  # only a partner's first rating starts it
        return None if enough and not np.isnan(corpus.histories.rating).all() else "ratings"

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return {"prior": (10, [3, 10, 30, 100])}

    @classmethod
    def learn(cls, data: Training, settings: WellRatedSettings) -> Self:
        past, size = data.corpus.histories, len(data.corpus.items)
        rated = ~np.isnan(past.rating)
        counts = np.bincount(past.item[rated], minlength=size)
        sums = np.bincount(past.item[rated], past.rating[rated], minlength=size)
        return cls.of_totals(data.corpus, settings, sums, counts)

    @classmethod
    def of_totals(cls, corpus: Corpus, settings: WellRatedSettings, sums: Floats, counts: Ints) -> Self:
        overall = float(sums.sum() / max(counts.sum(), 1))
        margin = (sums - counts * overall).round(9) / np.maximum(counts + settings.prior, 1)
        means = sums / np.maximum(counts, 1)
        return cls(corpus, settings, margin.astype(np.float32), means.astype(np.float32), counts, overall)

    def figures(self) -> tuple[Floats, Ints]:
        return self.margin, self.counts

    def phrase(self, item: int) -> Said:
        mean, count = float(self.means[item]), int(self.counts[item])
        text = (
            f"Rated {mean:.1f} of {self.corpus.signals.scale[1]:g} by "
            f"{self.corpus.words.count_users(count)}, where the average is {self.overall:.1f}"
        )
        facts = {"rating": round(mean, 2), "users": count, "average": round(self.overall, 2)}
        return Said(None, text, facts, int(np.sign(round(mean, 1) - round(self.overall, 1))))
