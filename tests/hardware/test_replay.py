import pytest

from edge_palm.hardware.camera import CameraError
from edge_palm.hardware.replay import replay_photos


def test_photos_are_replayed_in_name_order_without_a_desktops_litter(tmp_path):
    for name in ("b.JPG", "a.png", ".DS_Store", "._a.png", "Thumbs.db"):
        (tmp_path / name).touch()
    (tmp_path / "older").mkdir()
    assert [photo.name for photo in replay_photos(tmp_path)] == ["a.png", "b.JPG"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(CameraError, match="nowhere"):
        replay_photos(tmp_path / "nowhere")
