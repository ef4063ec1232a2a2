"""A folder of photos in place of a camera."""

from pathlib import Path

from edge_palm.hardware.camera import CameraError


def replay_photos(folder: Path) -> list[Path]:
    """The folder's files in name order, less the hidden ones that desktops leave behind."""
    try:
        files = [path for path in folder.iterdir() if path.is_file()]
    except OSError as error:
        raise CameraError(f"camera.path {folder} cannot be replayed: {error.strerror}") from error
    return sorted(path for path in files if not _is_clutter(path.name))


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("thumbs.db", "desktop.ini")
