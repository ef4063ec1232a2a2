import sys

import pytest

from edge_palm.config import CameraConfig
from edge_palm.hardware import pi_camera
from edge_palm.hardware.camera import CameraError
from edge_palm.hardware.cameras import open_camera
from tests.hardware import fake_picamera2
from tests.hardware.fake_picamera2 import Picamera2


@pytest.fixture(autouse=True)
def picamera2(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", fake_picamera2)
    monkeypatch.setattr(pi_camera, "DEADLINE_S", 0.05)


def test_a_frame_is_bgr_and_timed_from_the_start_of_its_exposure():
    frame = open_camera(CameraConfig()).read()
    assert frame.image.shape == (960, 1280, 3)
    assert frame.image[0, 0].tolist() == [30, 60, 210]
    assert (frame.time, frame.end) == pytest.approx((11.98, 12.017849))


def test_a_glance_has_neither_row_padding_nor_colour_planes():
    thumbnail = open_camera(CameraConfig()).glance(0)
    assert thumbnail.shape == (120, 160)
    assert (thumbnail == 100).all()


def test_frames_report_the_exposure_that_was_set_and_colour_is_held():
    camera = open_camera(CameraConfig())
    camera.set_exposure(0.004, 2.0)
    frame = camera.read()
    assert (frame.exposure_s, frame.gain) == (0.004, 2.0)
    assert camera._camera.applied["AwbEnable"] is False


def test_the_lens_is_fixed_on_the_palm():
    applied = open_camera(CameraConfig(distance_cm=25))._camera.applied
    assert (applied["AfMode"], applied["LensPosition"]) == (0, 4.0)


def test_a_grey_sensor_without_a_focus_motor_works(monkeypatch):
    basics = ("AnalogueGain", "ExposureTime", "FrameDurationLimits")
    monkeypatch.setattr(Picamera2, "offered", {name: Picamera2.offered[name] for name in basics})
    camera = open_camera(CameraConfig())
    camera.set_exposure(0.004, 2.0)
    assert camera.read().exposure_s == 0.004


def test_the_camera_keeps_one_mode_and_returns_every_buffer():
    camera = open_camera(CameraConfig())
    for _ in range(3):
        camera.glance(0)
        camera.set_exposure(0.004, 2.0)
        camera.read()
    assert (camera._camera.configured, camera._camera.held) == (1, 0)


def test_a_loose_ribbon_blocks_neither_reading_nor_closing():
    camera = open_camera(CameraConfig())
    camera._camera.ribbon.clear()
    with pytest.raises(CameraError, match="ribbon"):
        camera.read()
    camera.close()
    camera._camera.ribbon.set()


def test_a_missing_camera_is_named(monkeypatch):
    monkeypatch.setattr(Picamera2, "connected", False)
    with pytest.raises(CameraError, match="No camera number 0"):
        open_camera(CameraConfig())


def test_a_numpy_that_breaks_picamera2_is_not_taken_for_a_missing_camera(monkeypatch, tmp_path):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "picamera2")
    with pytest.raises(CameraError, match=r"dtype size changed.*installer"):
        open_camera(CameraConfig())
