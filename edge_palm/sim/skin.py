"""Creases, wrinkles and grain: float32 maps at the paint's size, of how much darker skin is."""

import cv2
import numpy as np

from edge_palm.sim.anatomy import Anatomy
from edge_palm.sim.surface import PAINT_PX, SUBPIXEL_BITS, smooth_noise, to_paint

# The heart, head and life lines as start, control and end points in mm. Each hand strays far from
# these, or drawn strangers would be more alike than real ones.
_MAIN_LINES = np.array(
    [
        [(-44, 24), (-8, 26), (16, 2)],
        [(38, 20), (4, 24), (-26, 48)],
        [(38, 25), (0, 38), (6, 84)],
    ]
)
_STRAY_MM = 11
_SIZE = (PAINT_PX, PAINT_PX)


def creases(rng: np.random.Generator) -> np.ndarray:
    """The few deep lines of the palm."""
    ink = np.zeros(_SIZE, np.uint8)
    for line in _MAIN_LINES:
        curve = _curve(rng, line + rng.uniform(-_STRAY_MM, _STRAY_MM, (3, 2)), wobble_mm=1.2)
        for start, end, width in (0, 24, 1), (1, rng.integers(13, 20), 2):
            _stroke(ink, curve[start:end], rng.uniform(150, 255), width)
    return cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 1.7) * (0.24 / 255)


def wrinkles(rng: np.random.Generator) -> np.ndarray:
    """The many fine lines, and the grain between them."""
    ink = np.zeros(_SIZE, np.uint8)
    for _ in range(260):
        _stroke(ink, _random_line(rng, rng.uniform(5, 20)), rng.uniform(45, 170), 1)
    for _ in range(7):
        _stroke(ink, _random_line(rng, rng.uniform(15, 35)), rng.uniform(170, 255), 1)
    lines = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 1.0) * (0.25 / 255)
    return lines + 0.016 * smooth_noise(rng, 260, _SIZE) + 0.01 * smooth_noise(rng, 50, _SIZE)


def joints(anatomy: Anatomy) -> np.ndarray:
    """The folds across the fingers and the wrist."""
    ink = np.zeros(_SIZE, np.uint8)
    for finger in range(5):
        along = [0.3, 0.58, 0.61] if finger == 0 else [0.16, 0.43, 0.46, 0.7]
        for middle, half in zip(*anatomy.across_finger(finger, np.array(along)), strict=True):
            sag = 0.07 * np.array([-half[1], half[0]])
            _stroke(ink, np.array([middle - 0.8 * half, middle + sag, middle + 0.8 * half]), 255, 1)
    for y in 91, 96:
        _stroke(ink, np.array([(-25, y), (-9, y - 1.5), (8, y - 1.5), (25, y)]), 180, 1)
    return cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 1.3) * (0.32 / 255)


def _random_line(rng: np.random.Generator, length_mm: float) -> np.ndarray:
    middle = rng.uniform((-42, -6), (44, 84))
    angle = rng.uniform(0, np.pi)
    half = length_mm / 2 * np.array([np.cos(angle), np.sin(angle)])
    control = middle + rng.normal(0, length_mm / 9, 2)
    return _curve(rng, np.array([middle - half, control, middle + half]), wobble_mm=0.2)


def _curve(rng: np.random.Generator, points: np.ndarray, wobble_mm: float) -> np.ndarray:
    t = np.arange(24)[:, None] / 23
    bezier = (1 - t) ** 2 * points[0] + 2 * t * (1 - t) * points[1] + t**2 * points[2]
    return bezier + wobble_mm * np.sin(t * rng.uniform(5, 14, 2) + rng.uniform(0, 7, 2))


def _stroke(ink: np.ndarray, points_mm: np.ndarray, darkness: float, width_px: int) -> None:
    cv2.polylines(ink, [to_paint(points_mm)], False, darkness, width_px, cv2.LINE_AA, SUBPIXEL_BITS)
