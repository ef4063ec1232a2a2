"""A data set: a manifest, or a folder with one subfolder a hand."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edge_palm.errors import EdgePalmError

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif"}
KINDS = ("hand", "palm")


class DataError(EdgePalmError):
    """A data set cannot be used."""


@dataclass(frozen=True)
class Entry:
    path: Path
    subject: str  # one hand
    session: str = "1"
    kind: str | None = None  # None: a 128×128 image is a palm crop, and any other a whole hand


def read_entries(source: Path) -> list[Entry]:
    entries = list(_folder(source) if source.is_dir() else _manifest(source))
    if not entries:
        raise DataError(f"{source} has no images; give a manifest, or one subfolder for each hand")
    return entries


def _folder(folder: Path) -> Iterator[Entry]:
    for path in sorted(folder.glob("[!.]*/[!.]*")):
        if path.suffix.lower() in IMAGE_SUFFIXES:
            yield Entry(path, path.parent.name)


def _manifest(manifest: Path) -> Iterator[Entry]:
    for row in csv.DictReader(manifest.read_text().splitlines()):
        yield Entry(manifest.parent / row["path"], row["subject"], row["session"], row["kind"])
