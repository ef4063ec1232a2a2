"""Detail scores that forgive a crop which is turned or scaled more than the blocks can follow."""

from functools import cached_property

import cv2
import numpy as np

from edge_palm.palm import CROP
from edge_palm.palm.detail import Windows

WARPS = ((-6, 1.0), (6, 1.0), (0, 0.9), (0, 1.1))  # degrees, and scale
# Only scores in this span get the second look: lower ones are strangers', higher ones need no help.
PROMISING, SETTLED = 2.1, 3.0
HANDICAP = 0.06  # of score: what four more chances are worth to a stranger


class PalmProbe:
    def __init__(self, crop: np.ndarray) -> None:
        self._crop = crop
        self.windows = Windows(crop)

    def scores(self, templates: np.ndarray) -> np.ndarray:
        """One score for each of `templates` [n, 5, 5, 128]."""
        return self.reconsider(templates, self.windows.scores(templates))

    def reconsider(self, templates: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The first look's `scores`, raised where a warp fits better."""
        doubtful = (scores >= PROMISING) & (scores < SETTLED)
        if not doubtful.any():
            return scores
        best = np.max([windows.scores(templates[doubtful]) for windows in self._warped], axis=0)
        raised = scores.copy()
        raised[doubtful] = np.clip(best - HANDICAP, scores[doubtful], SETTLED)
        return raised

    @cached_property
    def _warped(self) -> list[Windows]:
        return [Windows(warp(self._crop, degrees, scale)) for degrees, scale in WARPS]


def warp(
    crop: np.ndarray, degrees: float, scale: float, shift: tuple[float, float] = (0, 0)
) -> np.ndarray:
    """The crop turned and scaled about its centre, then moved right and down."""
    affine = cv2.getRotationMatrix2D(((CROP - 1) / 2,) * 2, degrees, scale)
    affine[:, 2] += shift
    return cv2.warpAffine(crop, affine, (CROP, CROP), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
