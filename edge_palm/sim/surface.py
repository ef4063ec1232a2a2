"""Anything that can be held before the camera, as maps on one square sheet."""

from dataclasses import dataclass

import cv2
import numpy as np

SHEET_MM = 240
PAINT_PX_PER_MM = 3  # the palm crop has about 2
PAINT_PX = SHEET_MM * PAINT_PX_PER_MM


@dataclass(frozen=True, eq=False)
class Surface:
    """The sheet's edge repeats for ever, which is how a forearm leaves the picture."""

    paint: np.ndarray  # uint8 [PAINT_PX, PAINT_PX, 4]: B, G, R as a photo shows them, and cover
    form: np.ndarray  # float32 [SHEET_MM, SHEET_MM, 3]: slope along x and y, and height in mm
    matte: float = 1.0  # how strongly the paint scatters the light that falls on it
    glow: float = 0.0  # how brightly the paint shines by itself; 1 is full scale
    gloss: float = 0.0  # a lamp's reflection, as a multiple of what white paper returns
    roughness: float = 0.3  # radians over which that reflection spreads
    supple: bool = False  # whether it stretches differently each time it is held up


def form_of(height: np.ndarray) -> np.ndarray:
    """A surface's form from its height towards the camera, in mm, one value a mm."""
    down, across = np.gradient(height)
    return cv2.merge([across, down, height]).astype(np.float32)


def sheet_grid() -> tuple[np.ndarray, np.ndarray]:
    """x and y of the form's cells, in mm from the middle of the sheet, ready to broadcast."""
    line = np.arange(SHEET_MM, dtype=np.float32) - (SHEET_MM - 1) / 2
    return line[None, :], line[:, None]


SUBPIXEL_BITS = 4


def to_paint(points_mm: np.ndarray) -> np.ndarray:
    """Points as OpenCV's drawing functions take them, with `shift=SUBPIXEL_BITS`."""
    pixels = (points_mm + SHEET_MM / 2) * PAINT_PX_PER_MM
    return np.rint(pixels * 2**SUBPIXEL_BITS).astype(np.int32)


def smooth_noise(rng: np.random.Generator, cells: int, size: tuple[int, int]) -> np.ndarray:
    """A float32 field of `size` (width, height), `cells` bumps across, of about unit spread."""
    coarse = rng.standard_normal((cells, cells), dtype=np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
