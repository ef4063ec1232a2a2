"""A data set: a manifest, or a folder with one subfolder a hand."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from edge_palm.errors import EdgePalmError

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif"}
KINDS = ("hand", "palm")
SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 50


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
    for number, row in _rows(manifest):
        kind = row.get("kind", "").lower() or None
        if not row.get("path") or not row.get("subject"):
            raise DataError(f"{manifest}, line {number}: a row needs a path and a subject")
        if kind not in (*KINDS, None):
            raise DataError(f"{manifest}, line {number}: the kind is hand or palm, not {kind!r}")
        path = manifest.parent / row["path"].replace("\\", "/")
        yield Entry(path, _label(row["subject"]), _label(row.get("session") or "1"), kind)


def _rows(manifest: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the first line that names the columns, whatever separates them."""
    try:
        lines = manifest.read_text("utf-8-sig").splitlines()
        for start, separator in product(range(min(len(lines), MAX_TITLE_LINES)), SEPARATORS):
            reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
            header = [title.strip().lower() for title in next(reader)]
            if {"path", "subject"} <= {*header}:
                for cells in ([cell.strip() for cell in row] for row in reader):
                    if any(cells) and [cell.lower() for cell in cells] != header:
                        yield start + reader.line_num, dict(zip(header, cells, strict=False))
                return
    except (UnicodeDecodeError, csv.Error) as error:
        raise DataError(f'{manifest} is not UTF-8 CSV; save it as "CSV UTF-8"') from error
    raise DataError(f"{manifest} has no header; the columns are path, subject, session and kind")


def _label(cell: str) -> str:
    """A spreadsheet turns 007 into 7 or 7.0, and they must stay one hand."""
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", cell.casefold())


def natural(label: str) -> tuple[int, str]:
    """A sort key that puts 2 before 10."""
    return len(label), label
