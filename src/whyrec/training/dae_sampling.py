"""Ask a fitted engine about a sample of requests, so that the DAE models can learn from its scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.neural.dae import Past, Seen, past_of
from whyrec.neural.dae_lessons import Lesson
from whyrec.neural.inputs import Encoder, Profiles
from whyrec.query import Query
from whyrec.ranking.combine import combine
from whyrec.ranking.engine import Engine
from whyrec.ranking.resolve import known_users
from whyrec.runtime.arrays import Floats, Ints, row_numbers, sparse
from whyrec.runtime.parallel import spans
from whyrec.runtime.progress import Progress
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Pairs

LONGEST_HISTORY = 48
BEST, OTHERS = 128, 128  # the candidates of one request: those that score highest, and some at random
FIELDS_DROPPED = 0.15
CELLS = 2_000_000  # the most scores held at once
USERS_FOR_UNIT = 64
CERTAIN = 0.9  # the quantile of users' best scores that stands for a probability of 1


def unit_of(engine: Engine) -> float:
    corpus = engine.corpus
    users = np.random.default_rng(0).permutation(np.flatnonzero(corpus.on_record))[:USERS_FOR_UNIT]
    block = known_users(corpus, users)
    scores = _scores(engine, block) * ~_has(block, len(corpus.items))
    return float(np.quantile(scores.max(axis=1), CERTAIN)) or 1.0


def lessons_from(engine: Engine, unit: float, samples: int, seed: int, progress: Progress) -> Lesson:
    """Requests are users with some of their history and attributes: what varies can be told apart."""
    corpus, dice = engine.corpus, np.random.default_rng(seed)
    encoder, count = Encoder(corpus.users.attributes), len(corpus.items)
    users = np.resize(dice.permutation(np.flatnonzero(corpus.on_record)), samples)
    profiles, pasts, marked = [], [], []
    for first, last in spans(samples, max(1, min(CELLS // count, 500))):
        progress("Scoring requests for the DAE models", first, samples)
        block = _thinned(corpus, known_users(corpus, users[first:last]), dice)
        open_ = ~(_has(block, count) | corpus.sensitive)
        scores = _scores(engine, block)
        items = _candidates(np.where(open_, scores, -np.inf), dice)
        chances = (np.take_along_axis(scores, items, 1) / np.float32(unit)).clip(0, 1)
        profiles.append(encoder.profiles(block.features, block.users))
        pasts.append(past_of(block.histories, LONGEST_HISTORY))
        marked.append((items, chances, np.take_along_axis(open_, items, 1).astype(np.float32)))
    seen = Seen(Profiles(*_joined(profiles)), Past(*_joined(pasts)))
    return Lesson(seen, *_joined(marked))


def _joined(chunks: Sequence[tuple[Floats, ...]]) -> list[Floats]:
    return [np.concatenate(column) for column in zip(*chunks, strict=True)]


def _scores(engine: Engine, block: RequestBlock) -> Floats:
    """The sum of the sources' lines, with no rule."""
    size, prepared = len(engine.corpus.items), engine.blender.prepare(block, Query(), ())
    scores: Floats = combine(prepared, Pairs.of([engine.every_item] * len(block), size)).sum(axis=0).reshape(-1, size)
    return scores


def _has(block: RequestBlock, items: int) -> Floats:
    has = np.zeros((len(block), items), bool)
    has[block.histories.row, block.histories.item] = True
    return has


def _candidates(scores: Floats, dice: np.random.Generator) -> Ints:
    rows, count = scores.shape
    if count <= BEST + OTHERS:
        return np.tile(np.arange(count, dtype=np.int32), (rows, 1))
    best = np.argpartition(-scores, BEST, axis=1)[:, :BEST]
    return np.hstack((best, dice.integers(count, size=(rows, OTHERS)))).astype(np.int32)


def _thinned(corpus: Corpus, block: RequestBlock, dice: np.random.Generator) -> RequestBlock:
    """Each row keeps at least one entry of its history, and most of its fields."""
    past, known = block.histories, corpus.users.attributes
    sizes = np.diff(past.starts)
    sizes = np.minimum(np.ceil(dice.random(len(past)) * np.minimum(2 * sizes, LONGEST_HISTORY)), sizes).astype(int)
    shuffled = np.lexsort((dice.random(len(past.item)), past.row))
    kept = np.sort(shuffled[np.arange(len(shuffled)) - past.starts[past.row] < sizes[past.row]])
    rows, held = row_numbers(block.features.indptr), block.features.indices
    on = (dice.random((len(past), len(known.fields))) >= FIELDS_DROPPED)[rows, known.field_numbers[held]]
    features = sparse(np.ones(on.sum()), rows[on], held[on], block.features.shape)
    return replace(block, histories=past.only(kept), features=features)
