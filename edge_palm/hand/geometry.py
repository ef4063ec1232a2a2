"""Affine maps as 2×3 matrices on (x, y) points, with pixel centres at whole numbers."""

import cv2
import numpy as np


def transform(affine: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ affine[:, :2].T + affine[:, 2]


def compose(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The map that applies `inner` and then `outer`."""
    composed = outer[:, :2] @ inner
    composed[:, 2] += outer[:, 2]
    return composed


def invert(affine: np.ndarray) -> np.ndarray:
    return cv2.invertAffineTransform(affine)


def determinant(affine: np.ndarray) -> float:
    return float(affine[0, 0] * affine[1, 1] - affine[0, 1] * affine[1, 0])


def magnification(affine: np.ndarray) -> float:
    return float(np.sqrt(abs(determinant(affine))))


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.hypot(*vector)), 1e-9)


def upright(centre: np.ndarray, up: np.ndarray, scale: float, target: np.ndarray) -> np.ndarray:
    """The similarity that takes `centre` to `target` and turns the direction `up` upward."""
    x, y = unit(up) * scale
    linear = np.array([[-y, x], [-x, -y]], np.float64)
    return np.column_stack([linear, target - linear @ centre])


def corners(width: float, height: float) -> np.ndarray:
    return np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]], np.float64)


def inside(points: np.ndarray, shape: tuple[int, ...], margin: float = 0) -> np.ndarray:
    """Which points lie in an image of `shape`, at least `margin` pixels from its edge."""
    limit = np.array([shape[1], shape[0]]) - 1 - margin
    return np.asarray(((points >= margin) & (points <= limit)).all(axis=-1))


def resample(
    frame: np.ndarray, affine: np.ndarray, size: tuple[int, int], grey: bool = False
) -> np.ndarray:
    """The (width, height) image into which `affine` maps the BGR frame, free of aliasing."""
    reach = transform(invert(affine), corners(*size))
    limit = np.array([frame.shape[1], frame.shape[0]])
    low = np.clip(reach.min(axis=0) - 2, 0, limit - 1).astype(int)
    high = np.clip(reach.max(axis=0) + 4, low + 1, limit).astype(int)
    region = frame[low[1] : high[1], low[0] : high[0]]
    if grey:
        region = cv2.cvtColor(region, cv2.COLOR_BGR2GRAY)
    affine = compose(affine, np.array([[1.0, 0, low[0]], [0, 1.0, low[1]]]))
    while magnification(affine) < 0.5 and min(region.shape[:2]) > 1:
        height, width = region.shape[0] // 2, region.shape[1] // 2
        region = cv2.resize(
            region[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
        )
        affine = compose(affine, np.array([[2.0, 0, 0.5], [0, 2.0, 0.5]]))
    return cv2.warpAffine(region, affine, size, borderMode=cv2.BORDER_REPLICATE)
