"""The three frames of a flash, laid exactly over one another in the hand's own coordinates.

A shaken print would otherwise pass: its printed shading, shifted, looks like relief.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_palm.hand import Sighting
from edge_palm.hand.geometry import compose, invert, resample, transform
from edge_palm.hand.landmarks import FINGER_JOINTS
from edge_palm.liveness.flash import Flash

GAMMA = 2.2  # near enough for any camera, since only ratios of similar values are used
# The view holds the palm and the lower fingers, at half the crop's scale: about a pixel a mm.
VIEW_SIZE = (144, 144)
CROP_TO_VIEW = np.array([[0.5, 0, 28], [0, 0.5, 56]])
PALM = np.s_[56:120, 28:92]
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-3)


@dataclass(frozen=True, eq=False)
class Aligned:
    """Linear light, 1 being full scale, as float32 views."""

    left: np.ndarray
    right: np.ndarray
    unlit: np.ndarray
    landmarks: np.ndarray  # [21, 2], view pixels
    rightward: np.ndarray  # the unit step in the view that leads from the left light to the right
    likeness: float  # correlation of the two lit palms' lines: 1 if they are the same picture


def align(flash: Flash, left: Sighting, right: Sighting) -> Aligned | None:
    """None if the two lit frames do not show the same thing."""
    to_view = compose(CROP_TO_VIEW, left.to_crop)
    landmarks = transform(to_view, left.landmarks)
    moved = (transform(to_view, right.landmarks) - landmarks).mean(axis=0)
    warp = np.column_stack([np.eye(2), moved]).astype(np.float32)

    def view(image: np.ndarray, warp: np.ndarray) -> np.ndarray:
        grey = resample(image, compose(invert(warp), to_view), VIEW_SIZE, grey=True)
        return cv2.pow(grey.astype(np.float32) / 255, GAMMA)

    still = np.eye(2, 3)
    first = view(flash.left.image, still)
    lines = _lines(first)
    try:
        _, rest = cv2.findTransformECC(
            lines,
            _lines(view(flash.right.image, warp)),
            still.astype(np.float32),
            cv2.MOTION_AFFINE,
            _STOP,
            _on_hand(landmarks),
            1,
        )
    except cv2.error:  # its way of saying that the pictures are unrelated
        return None
    warp = compose(warp, rest)
    second = view(flash.right.image, warp)
    # The unlit frame may be black, so the hand is taken to have kept its speed.
    along = (flash.unlit.time - flash.left.time) / (flash.right.time - flash.left.time)
    unlit = view(flash.unlit.image, still + along * (warp - still))
    likeness = cv2.matchTemplate(lines[PALM], _lines(second)[PALM], cv2.TM_CCOEFF_NORMED).item()
    rightward = to_view[:, 0] / np.hypot(*to_view[:, 0])
    return Aligned(first, second, unlit, landmarks, rightward, likeness)


def _lines(light: np.ndarray) -> np.ndarray:
    """Fine detail, free of shading, and clipped so that the outline does not outweigh the palm."""
    log = cv2.log(light + 0.002)
    detail = cv2.GaussianBlur(log, (0, 0), 0.7) - cv2.GaussianBlur(log, (0, 0), 2)
    return detail.clip(-0.06, 0.06)


def _on_hand(landmarks: np.ndarray) -> np.ndarray:
    mask = np.zeros(VIEW_SIZE[::-1], np.uint8)
    mask[PALM] = 255
    cv2.polylines(mask, list(np.rint(landmarks[FINGER_JOINTS]).astype(np.int32)), False, 255, 24)
    return mask
