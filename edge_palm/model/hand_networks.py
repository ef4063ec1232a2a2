"""MediaPipe's two lite hand networks, which the build puts into the package."""

from importlib.resources import files

from edge_palm.network import Network


def palm_detector() -> Network:
    return _load("palm_detection_lite.tflite")


def landmark_network() -> Network:
    return _load("hand_landmark_lite.tflite")


def _load(name: str) -> Network:
    return Network((files("edge_palm.model") / "networks" / name).read_bytes())
