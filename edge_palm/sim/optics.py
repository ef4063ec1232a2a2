"""A pinhole camera's picture of a lit surface. x is right, y down and z away, in mm."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_palm.sim.surface import PAINT_PX_PER_MM, SHEET_MM, Surface, smooth_noise

FOCAL_WIDTHS = 0.95  # 56° across, as on a Pi camera
USUAL_DISTANCE_MM = 310
_CELL_PX = 4  # geometry and shading are smooth, so they are worked out on a coarser grid
_TO_LINEAR = (np.arange(256, dtype=np.float32) / 255) ** 2  # gamma 2 is undone by a cheap root


@dataclass(frozen=True)
class Pose:
    """Where the middle of the sheet is, in mm, and how it is turned, in degrees."""

    x: float = 0
    y: float = 0
    distance: float = USUAL_DISTANCE_MM
    turn: float = 0
    pitch: float = 0
    yaw: float = 0
    stretch: int = 0  # seeds how the skin stretches and the fingers sway; 0 for not at all

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Pose":
        """As someone who knows the door holds a hand."""
        reach = np.array([15, 4, 15, 15, 8, 8])
        x, y, nearer, turn, pitch, yaw = rng.uniform(-reach, reach).tolist()
        return cls(x, y, USUAL_DISTANCE_MM - nearer, turn, pitch, yaw, int(rng.integers(1, 2**31)))

    def rotation(self) -> np.ndarray:
        tilt = cv2.Rodrigues(np.radians([self.pitch, self.yaw, 0.0]))[0]
        return tilt @ cv2.Rodrigues(np.radians([0.0, 0.0, self.turn]))[0]


@dataclass(frozen=True, eq=False)
class Lamp:
    position: tuple[float, float, float]
    # What white paper square to it at the usual place returns, 1 being full scale: one value, or
    # one for each of any number of bands from the top of the picture to the bottom.
    brightness: float | np.ndarray


def radiance(
    surface: Surface,
    pose: Pose,
    lamps: Sequence[Lamp],
    fill: float | np.ndarray,
    backdrop: np.ndarray,
    skew_mm: tuple[float, float] = (0, 0),
) -> np.ndarray:
    """Linear float32 BGR: `surface` before `backdrop`, under `lamps` and even light `fill`.

    `skew_mm` is how far the surface moves while a rolling shutter goes from top to bottom.
    """
    size = backdrop.shape[1::-1]
    sheet_x, sheet_y, flat = _meet_sheet(pose, skew_mm, size)
    form = _sample(surface.form, sheet_x, sheet_y, 1)
    slope_x, slope_y, height = cv2.split(form)
    rotation = pose.rotation().astype(np.float32)
    normal = _unit(-np.tensordot(rotation, np.array([slope_x, slope_y, np.ones_like(height)]), 1))
    point = flat - rotation[:, 2, None, None] * height
    to_camera = _unit(-point)

    scattered = by_row(fill, len(height)) * (0.45 - 0.55 * normal[2])
    reflected = np.zeros_like(height)
    for lamp in lamps:
        to_lamp = np.array(lamp.position, np.float32)[:, None, None] - point
        squared = _dot(to_lamp, to_lamp)
        to_lamp /= np.sqrt(squared)
        usual = float(np.sum(np.subtract(lamp.position, (0, 0, USUAL_DISTANCE_MM)) ** 2))
        arriving = by_row(lamp.brightness, len(height)) * usual / squared
        scattered += arriving * np.maximum(_dot(normal, to_lamp), 0)
        off_mirror = 1 - _dot(normal, _unit(to_lamp + to_camera))
        reflected += arriving * np.exp(np.maximum(-off_mirror / surface.roughness**2, -30))

    paint = _sample(
        surface.paint, cv2.resize(sheet_x, size), cv2.resize(sheet_y, size), PAINT_PX_PER_MM
    )
    lit = cv2.LUT(cv2.cvtColor(paint, cv2.COLOR_BGRA2BGR), _TO_LINEAR)
    lit *= _as_picture(surface.matte * scattered + surface.glow, size)
    lit += _as_picture(surface.gloss * reflected, size)
    cover = cv2.extractChannel(paint, 3).astype(np.float32) / 255
    return cv2.blendLinear(lit, backdrop, cover, 1 - cover)


def develop(light: np.ndarray, grain: np.ndarray) -> np.ndarray:
    """The uint8 picture that a camera makes of linear `light`, with int8 `grain` added."""
    return cv2.add(cv2.convertScaleAbs(cv2.sqrt(light), alpha=255), grain, dtype=cv2.CV_8U)


def random_grain(rng: np.random.Generator, size: tuple[int, int], spread: float) -> np.ndarray:
    """Sensor noise of `spread` grey levels. It is the same in each colour, as after denoising."""
    grain = np.rint(spread * rng.standard_normal(size[::-1], dtype=np.float32)).astype(np.int8)
    return cv2.merge([grain] * 3)


def random_wall(rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    """Linear float32 BGR: a dim, cool wall, out of focus."""
    colour = rng.uniform(0.05, 0.12) * rng.uniform((1.1, 0.9, 0.6), (1.5, 1.1, 0.9))
    shade = 1 + 0.15 * smooth_noise(rng, 4, size)
    return cv2.merge([shade * level for level in colour.tolist()])


def by_row(bands: float | np.ndarray, rows: int) -> np.ndarray:
    """Values for equal bands from top to bottom, as a float32 column of `rows`."""
    return cv2.resize(np.array(bands, np.float32).reshape(-1, 1), (1, rows))


def _meet_sheet(
    pose: Pose, skew_mm: tuple[float, float], size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each cell's ray meets the sheet: x and y on it, and the point [3, rows, columns]."""
    width, height = size
    grid = (width // _CELL_PX, height // _CELL_PX)
    across, down = ((np.arange(n, dtype=np.float32) + 0.5) / n - 0.5 for n in grid)
    u, v = np.meshgrid(across / FOCAL_WIDTHS, down * (height / width / FOCAL_WIDTHS))
    u -= (down[:, None] + 0.5) * (skew_mm[0] / pose.distance)
    v -= (down[:, None] + 0.5) * (skew_mm[1] / pose.distance)
    origin = np.array([pose.x, pose.y, pose.distance])
    unproject = np.linalg.inv(np.c_[pose.rotation()[:, :2], origin]).astype(np.float32)
    rays = np.array([u, v, np.ones_like(u)])
    x, y, nearness = np.tensordot(unproject, rays, 1)
    x, y = x / nearness, y / nearness
    if pose.stretch:
        rng = np.random.default_rng(pose.stretch)
        on_fingers = np.clip(-y / 80, 0, 1)
        x += 0.5 * smooth_noise(rng, 9, grid) + 1.2 * on_fingers * smooth_noise(rng, 7, grid)
        y += 0.5 * smooth_noise(rng, 9, grid)
    return x, y, rays / nearness


def _sample(sheet: np.ndarray, x: np.ndarray, y: np.ndarray, px_per_mm: int) -> np.ndarray:
    middle = (SHEET_MM * px_per_mm - 1) / 2
    x, y = x * px_per_mm + middle, y * px_per_mm + middle
    return cv2.remap(sheet, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _as_picture(cells: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.cvtColor(cv2.resize(cells, size), cv2.COLOR_GRAY2BGR)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ijk,ijk->jk", first, second)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(_dot(vectors, vectors))
