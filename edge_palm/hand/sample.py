"""What is kept of one look at a hand. Templates are derived from it."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from edge_palm.errors import EdgePalmError
from edge_palm.hand.crop import crop_of
from edge_palm.hand.landmarks import FINGER_NAMES
from edge_palm.hand.side import Side

FORMAT_VERSION = 1

FingerMasks = tuple[np.ndarray | None, ...]
"""Five soft uint8 masks, thumb first; None for a finger whose outline was not seen."""


class Origin(StrEnum):
    PHOTO = "photo"
    LIVE = "live"


class SampleError(EdgePalmError):
    """Stored bytes are not a sample that this release can read."""


@dataclass(frozen=True, eq=False)
class Sample:
    patch: np.ndarray  # uint8 grey: the palm, wider and finer than the crop
    landmarks: np.ndarray  # [21, 2], pixels of the frame it came from
    side: Side  # as seen, so a mirrored photo has the wrong one
    fingers: FingerMasks
    relief: np.ndarray | None  # what the liveness check measured
    origin: Origin

    @cached_property
    def crop(self) -> np.ndarray:
        return crop_of(self.patch)

    def to_bytes(self) -> bytes:
        """A version byte and an npz archive. Lossless, so a rebuilt template is the same."""
        images = {"patch": self.patch, **dict(zip(FINGER_NAMES, self.fingers, strict=True))}
        arrays: dict[str, Any] = {
            name: cv2.imencode(".png", image, [cv2.IMWRITE_PNG_COMPRESSION, 6])[1]
            for name, image in images.items()
            if image is not None
        }
        arrays |= {"landmarks": self.landmarks, "side": str(self.side), "origin": str(self.origin)}
        if self.relief is not None:
            arrays["relief"] = self.relief
        archive = io.BytesIO()
        np.savez_compressed(archive, **arrays)
        return bytes([FORMAT_VERSION]) + archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Sample":
        if data and data[0] > FORMAT_VERSION:
            raise SampleError("a sample was stored by a newer release; upgrade Edge Palm")
        try:
            arrays = dict(np.load(io.BytesIO(data[1:]), allow_pickle=False))
            return cls(
                patch=_decode(arrays["patch"]),
                landmarks=arrays["landmarks"],
                side=Side(arrays["side"].item()),
                fingers=tuple(_decode(arrays[n]) if n in arrays else None for n in FINGER_NAMES),
                relief=arrays.get("relief"),
                origin=Origin(arrays["origin"].item()),
            )
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
            raise SampleError("a stored sample is damaged; enrol the hand again") from error


def _decode(png: np.ndarray) -> np.ndarray:
    return cv2.imdecode(png, cv2.IMREAD_GRAYSCALE)
