"""picamera2 without a camera. `python -m checks.platform` holds it against the real library."""

from threading import Event

import numpy as np

ROW_ALIGNMENT = 64  # bytes; the rows of a YUV array keep their padding
CAMERA_MODULE_3 = {  # minimum, maximum, default
    "AeExposureMode": (0, 3, 0),
    "AfMode": (0, 2, 0),
    "AnalogueGain": (1.12, 16.0, None),
    "AwbEnable": (False, True, None),
    "ExposureTime": (13, 112015443, None),
    "FrameDurationLimits": (17849, 112075593, None),
    "LensPosition": (0.0, 35.0, 1.0),
}
CHANNELS = {"RGB888": [0, 1, 2], "BGR888": [2, 1, 0]}  # of a BGR scene


class CompletedRequest:
    def __init__(self, camera):
        self._camera = camera
        camera.held += 1

    def make_array(self, name):
        stream = self._camera.streams[name]
        width, height = stream["size"]
        if stream["format"] in CHANNELS:
            pixel = self._camera.colour[CHANNELS[stream["format"]]]
            return np.tile(pixel, (height, width, 1))
        planes = np.zeros((height * 3 // 2, -(-width // ROW_ALIGNMENT) * ROW_ALIGNMENT), np.uint8)
        planes[:height, :width] = self._camera.colour.mean()
        return planes

    def get_metadata(self):
        controls = self._camera.applied
        return {
            "SensorTimestamp": 12_000_000_000,
            "ExposureTime": controls.get("ExposureTime", 20_000),
            "AnalogueGain": controls.get("AnalogueGain", 4.0),
        }

    def release(self):
        self._camera.held -= 1


class Picamera2:
    offered = CAMERA_MODULE_3
    connected = True

    def __init__(self, camera_num=0):
        if not self.connected:
            raise RuntimeError(f"No camera number {camera_num} found")
        self.colour = np.array([30, 60, 210], np.uint8)  # red, as BGR
        self.applied = {}
        self.held = 0
        self.configured = 0
        self.ribbon = Event()
        self.ribbon.set()

    @property
    def camera_controls(self):
        return self.offered

    def create_video_configuration(self, main, lores=None, buffer_count=6, controls=None):
        return {"main": main, "lores": lores, "buffer_count": buffer_count, "controls": controls}

    def configure(self, camera_config):
        self.streams = camera_config
        self.configured += 1

    def set_controls(self, controls):
        for name in controls.keys() - self.offered.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        self.applied.update(controls)

    def start(self):
        pass

    def capture_request(self, wait=None):
        if not self.ribbon.wait(wait):
            raise TimeoutError
        return CompletedRequest(self)

    def cancel_all_and_flush(self):
        pass

    def close(self):
        self.ribbon.wait()
