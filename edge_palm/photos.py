"""Photos as people send them, turned into the upright BGR frames that a camera would give."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from edge_palm.errors import EdgePalmError

MAX_BYTES = 100_000_000  # an uncompressed 16-bit, 12-megapixel TIFF is 72 MB
MAX_PIXELS = 120_000_000  # above a phone's 108-megapixel mode
WORKING_SIDE = 1280  # px; larger photos shrink by a whole factor, but never below this
FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "TIFF", "BMP", "GIF", "PPM")

register_heif_opener()


class PhotoError(EdgePalmError):
    """A file cannot be read as a photo."""


def read_photo(path: str | Path) -> np.ndarray:
    """The photo at `path`, as `decode_photo` gives it. An error begins with the path."""
    try:
        with Path(path).open("rb") as file:
            return decode_photo(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise PhotoError(f"{path}: cannot be read ({error.strerror})") from error
    except PhotoError as error:
        raise PhotoError(f"{path}: {error}") from error


def decode_photo(data: bytes) -> np.ndarray:
    """A uint8 BGR image [height, width, 3], turned as its EXIF data says."""
    if not data:
        raise PhotoError("the file is empty; copy the photo again")
    if len(data) > MAX_BYTES:
        raise PhotoError(f"the file is over {MAX_BYTES // 10**6} MB; save a smaller photo")
    too_large = f"the photo is over {MAX_PIXELS // 10**6} megapixels; save a smaller one"
    try:
        # Pillow warns of odd metadata and large sizes, which would add lines to our one.
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise PhotoError(too_large)
            return cv2.cvtColor(np.asarray(_upright_rgb(image)), cv2.COLOR_RGB2BGR)
    except Image.DecompressionBombError as error:
        raise PhotoError(too_large) from error
    except UnidentifiedImageError as error:
        raise PhotoError("not a photo, or cut off; use a JPEG, PNG or HEIC file") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        raise PhotoError("the photo is cut off or damaged; copy it again") from error


def _upright_rgb(image: Image.Image) -> Image.Image:
    factor = _shrink_factor(image)
    image.draft("RGB", (max(1, image.width // factor), max(1, image.height // factor)))
    ImageOps.exif_transpose(image, in_place=True)
    image = _eight_bit_rgb(image)
    return image.reduce(_shrink_factor(image))


def _shrink_factor(image: Image.Image) -> int:
    return max(1, max(image.size) // WORKING_SIDE)


def _eight_bit_rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":
        # Pillow would clip deep greys. Cameras fill 10, 12 or 16 of the bits, so go by the peak.
        deep = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
        peak = float(deep.max())
        white = 2 ** np.ceil(np.log2(peak + 1)) - 1 if peak > 1 else 1
        image = Image.fromarray(cv2.convertScaleAbs(deep, alpha=255 / white))
    if image.has_transparency_data:
        ground = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(ground, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")  # a copy may be 480 MB
