"""What every camera offers, real or simulated."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from edge_palm.errors import EdgePalmError

if TYPE_CHECKING:
    import numpy as np

THUMBNAIL_SIZE = (160, 120)  # width, height: enough to notice that something moved


class CameraError(EdgePalmError):
    """The camera is missing or has stopped. Only a new process clears every such fault."""


@dataclass(frozen=True)
class Frame:
    """One picture, and when its light fell. Times are seconds on the camera's clock.

    A rolling shutter exposes the top row from `time` for `exposure_s`, and the bottom row
    `readout_s` later.
    """

    image: np.ndarray  # BGR, uint8
    time: float
    exposure_s: float
    readout_s: float
    gain: float = 1.0

    @property
    def end(self) -> float:
        """When the last row stopped collecting light."""
        return self.time + self.exposure_s + self.readout_s


class Camera(Protocol):
    period_s: float  # between frames

    def now(self) -> float:
        """The clock that stamps the frames."""

    def rest(self, seconds: float) -> None:
        """Sleep on that clock."""

    def read(self) -> Frame:
        """The newest frame not yet seen. Raises CameraError rather than wait for ever."""

    def glance(self, wait_s: float) -> np.ndarray:
        """Rest for `wait_s`, then give a grey thumbnail: the cheap way to watch an empty scene."""

    def set_exposure(self, exposure_s: float, gain: float) -> None:
        """Hold exposure and colour. It takes some frames; each says what it was taken with."""

    def close(self) -> None: ...


class RealTime:
    """The clock of a real camera: the kernel stamps frames on the same one."""

    def now(self) -> float:
        return time.monotonic()

    def rest(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))


class Lights(Protocol):
    def set(self, left: float, right: float) -> None:
        """Set the two lights beside the camera, each from 0 (off) to 1 (full)."""

    def close(self) -> None: ...
