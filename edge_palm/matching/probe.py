"""A hand that asks to be recognised."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from edge_palm.fingers import describe
from edge_palm.hand import Side
from edge_palm.palm.detail import Windows, detail_map


class View(Protocol):
    """One look at a hand: a sighting or a sample."""

    @property
    def crop(self) -> np.ndarray: ...
    @property
    def side(self) -> Side: ...
    @property
    def fingers(self) -> tuple[np.ndarray | None, ...]: ...


class Probe:
    """A view's features. The fingers are traced only if they are asked for."""

    def __init__(self, view: View, crop: np.ndarray | None = None) -> None:
        self._view = view
        self.windows = Windows(view.crop if crop is None else crop)

    @cached_property
    def fingers(self) -> np.ndarray:
        return describe(self._view.fingers)


def pooled(views: Sequence[View]) -> Probe:
    """The mean of several frames, laid over the last: their sensor noise cancels."""
    last = views[-1].crop
    lines = detail_map(last)[..., 0].copy()
    total = last.astype(np.float32)
    for view in views[:-1]:
        (right, down), _ = cv2.phaseCorrelate(lines.copy(), detail_map(view.crop)[..., 0].copy())
        shift = np.array([[1, 0, -right], [0, 1, -down]])
        total += cv2.warpAffine(view.crop, shift, last.shape, borderMode=cv2.BORDER_REFLECT)
    return Probe(views[-1], np.rint(total / len(views)).astype(np.uint8))
