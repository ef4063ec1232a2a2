"""Which pixels are hand, judged by colours learned from this very frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_palm.hand.geometry import (
    compose,
    determinant,
    magnification,
    resample,
    transform,
    upright,
)
from edge_palm.hand.landmarks import FINGER_JOINTS, KNUCKLES, WRIST

MARGIN = 36  # px around the landmarks
FINGER_RADIUS = 19  # px; the view has the crop's scale, so every hand is about the same size
PALM_OUTLINE = np.array([0, 1, 2, 5, 9, 13, 17])


@dataclass(frozen=True, eq=False)
class Silhouette:
    """A hand seen upright at the crop's scale, thumb to the right."""

    view: np.ndarray  # uint8 BGR
    mask: np.ndarray  # uint8: 255 on the hand
    landmarks: np.ndarray  # [21, 2], view pixels
    to_view: np.ndarray  # 2×3 affine from the frame


def find_silhouette(frame: np.ndarray, landmarks: np.ndarray, to_crop: np.ndarray) -> Silhouette:
    up = landmarks[KNUCKLES].mean(axis=0) - landmarks[WRIST]
    to_view = upright(landmarks[WRIST], up, magnification(to_crop), np.zeros(2))
    to_view = compose(np.array([[np.sign(determinant(to_crop)), 0, 0], [0, 1, 0]]), to_view)
    to_view[:, 2] += MARGIN - transform(to_view, landmarks).min(axis=0)
    joints = transform(to_view, landmarks)
    width, height = (joints.max(axis=0) + MARGIN).astype(int)
    view = resample(frame, to_view, (width, height))
    skin, near = _skeleton(view, joints, 7), _skeleton(view, joints, 32)
    colours = cv2.cvtColor(view, cv2.COLOR_BGR2YCrCb)
    bins, ranges = [16, 32, 32], [0, 256] * 3
    hand, ground = (cv2.calcHist([colours], [0, 1, 2], m, bins, ranges) for m in (skin, ~near))
    hand, ground = hand / hand.sum(), ground / max(ground.sum(), 1)
    mask = (hand > ground)[colours[..., 0] >> 4, colours[..., 1] >> 3, colours[..., 2] >> 3]
    return Silhouette(view, cv2.medianBlur(mask * near | skin, 5), joints, to_view)


def _skeleton(view: np.ndarray, joints: np.ndarray, radius: int) -> np.ndarray:
    mask = np.zeros(view.shape[:2], np.uint8)
    points = joints.round().astype(np.int32)
    cv2.fillPoly(mask, [points[PALM_OUTLINE]], 255)
    cv2.polylines(mask, [*points[FINGER_JOINTS], points[PALM_OUTLINE]], False, 255, 2 * radius)
    return mask
