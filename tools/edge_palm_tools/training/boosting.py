"""Gentle AdaBoost on same-palm and different-palm differences, to choose Gabor points."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

LEVELS = 64  # a feature's differences are counted in this many bins
PAIRS = 40_000  # of each class
DRAWN_PAIRS = 2_000  # a round fits on pairs drawn by weight, not on all of them
DRAWN_CANDIDATES = 250  # and tries this many of the unused candidates
SHRINKAGE = 0.3  # small steps keep the weight from collapsing onto a few odd crops


@dataclass(frozen=True)
class Stump:
    """Votes `near` when a pair's two features differ by at most `limit`, and `far` otherwise."""

    candidate: int
    limit: float
    near: float
    far: float

    def __call__(self, difference: np.ndarray) -> np.ndarray:
        return np.where(np.abs(difference) <= self.limit, self.near, self.far)


def boost(features: np.ndarray, subjects: np.ndarray, rng: np.random.Generator) -> Iterator[Stump]:
    """One stump a round, each on another row of `features` [candidates, images]."""
    first, second = _pairs(subjects, rng)
    label = np.where(subjects[first] == subjects[second], 1.0, -1.0)
    weight = np.ones(len(label))
    step = np.array([4 * row.std(dtype=np.float32) / LEVELS + 1e-9 for row in features], "f4")
    unused = np.ones(len(features), bool)
    while unused.any():
        weight /= weight.sum()
        drawn = rng.choice(len(label), DRAWN_PAIRS, p=weight)
        tried = rng.choice(np.flatnonzero(unused), DRAWN_CANDIDATES)
        rows = features[tried]
        gaps = np.abs(rows.take(first[drawn], 1) - rows.take(second[drawn], 1))
        best, level, near, far = _best_split(gaps / step[tried, None], label[drawn] > 0)
        chosen = int(tried[best])
        stump = Stump(chosen, (level + 1) * float(step[chosen]), SHRINKAGE * near, SHRINKAGE * far)
        weight *= np.exp(-label * stump(rows[best, first] - rows[best, second]))
        unused[chosen] = False
        yield stump


def _pairs(subjects: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(subjects, kind="stable")
    first = rng.integers(len(subjects), size=2 * PAIRS)
    start, stop = (
        np.searchsorted(subjects[order], subjects[first[:PAIRS]], "left"),
        np.searchsorted(subjects[order], subjects[first[:PAIRS]], "right"),
    )
    second = np.r_[order[rng.integers(start, stop)], rng.integers(len(subjects), size=PAIRS)]
    return first[first != second], second[first != second]


def _best_split(gaps: np.ndarray, same: np.ndarray) -> tuple[int, int, float, float]:
    """The least-squares stump over gaps [candidates, pairs]: its row, level and two votes."""
    bins = np.minimum(gaps, LEVELS - 1).astype(np.int32)
    bins += np.arange(len(gaps), dtype=np.int32)[:, None] * 2 * LEVELS
    bins += same * np.int32(LEVELS)
    counts = np.bincount(bins.ravel(), minlength=len(gaps) * 2 * LEVELS)
    below = counts.reshape(-1, 2, LEVELS).cumsum(axis=2)
    sides = np.stack([below, below[..., -1:] - below])
    margin, mass = sides[:, :, 1] - sides[:, :, 0], sides.sum(axis=2) + 1
    row, level = np.unravel_index((margin**2 / mass).sum(axis=0).argmax(), margin.shape[1:])
    near, far = (margin / mass)[:, row, level]
    return int(row), int(level), float(near), float(far)
