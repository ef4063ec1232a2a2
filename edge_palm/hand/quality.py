"""Refusals that come before matching. Each refuses only what could never match."""

import cv2
import numpy as np

from edge_palm.hand.crop import CROP_SIZE
from edge_palm.hand.geometry import corners, inside, invert, magnification, transform
from edge_palm.hand.landmarks import Pose
from edge_palm.hand.reasons import Reason


def pose_fault(pose: Pose, to_crop: np.ndarray, shape: tuple[int, ...]) -> Reason | None:
    if magnification(to_crop) > 2:
        return Reason.TOO_FAR
    if not inside(transform(invert(to_crop), corners(CROP_SIZE, CROP_SIZE)), shape, -10).all():
        return Reason.CUT_OFF
    return None


def crop_fault(crop: np.ndarray) -> Reason | None:
    """What makes a uint8 palm crop hopeless, if anything."""
    if crop.mean() < 12:
        return Reason.DARK
    if (crop > 253).mean() > 0.8:
        return Reason.GLARE
    return Reason.BLANK if crop.std() < 1 else None


def crop_quality(crop: np.ndarray) -> float:
    detail = float(np.abs(cv2.Laplacian(crop, cv2.CV_32F)).mean() / crop.mean())
    return detail / (detail + 0.03)
