"""Checks a calibration against a site's own camera, and tightens it. It never loosens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edge_palm.matching.confidence import LOWEST_THRESHOLD, best_of
from edge_palm.model.calibration import Calibration
from edge_palm_tools.datasets import DataError, Entry
from edge_palm_tools.degrade import clean
from edge_palm_tools.training.calibration import calibrate, strangers, stricter
from edge_palm_tools.training.trainer import numbered_crops
from edge_palm_tools.views import look_at

SIDE = 1000  # images on each side of the score matrix
MARGIN = 0.09  # of score, a factor of ten: the camera is known now, but not every stranger
MISLABELLED = LOWEST_THRESHOLD + 6  # no two hands are this alike


@dataclass(frozen=True)
class Site:
    confidences: np.ndarray  # of strangers' pairs, under the calibration that was checked
    tightened: Calibration
    cost: float  # the confidence that a hand at the lowest threshold loses by the tightening

    @property
    def rates(self) -> dict[int, float]:
        reach = int(np.log10(2 * len(self.confidences)))
        return {k: float((self.confidences >= k).mean()) for k in range(1, reach + 1)}

    @property
    def holds(self) -> bool:
        return all(rate <= 0.1**k for k, rate in self.rates.items())

    def lines(self) -> Iterator[str]:
        yield f"{len(self.confidences):,} strangers' pairs; the highest has confidence " + format(
            self.confidences.max(), ".1f"
        )
        for k, rate in self.rates.items():
            yield f"  confidence ≥ {k}: claimed at most {0.1**k:.0e}, observed {rate:.1e}"
        yield "The claim holds here." if self.holds else "The claim does not hold here."
        yield f"Tightening to these images raises the bar by {self.cost:.1f} in confidence."


def check_site(entries: Sequence[Entry], calibration: Calibration) -> Site:
    crops, hands = numbered_crops(entries, look_at(entries))
    scores = strangers(crops, hands, "clean", clean, np.random.default_rng(0), SIDE)
    confidences = best_of(calibration.rarity(scores)[:, None])
    if confidences.max() >= MISLABELLED:
        raise DataError(
            "two subjects look like one hand; `evaluate` shows them as the strongest strangers"
        )
    tightened = stricter(calibration, calibrate([scores], MARGIN))
    at_threshold = calibration.scores[int(LOWEST_THRESHOLD)]
    return Site(confidences, tightened, float(LOWEST_THRESHOLD - tightened.rarity(at_threshold)))
