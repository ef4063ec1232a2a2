"""Makes a posed photo of a hand on a dark ground look like what a touchless door will see."""

import cv2
import numpy as np

MAX_SCALE = 0.25  # larger or smaller, as a share
MAX_TILT = np.radians(20)
CAMERA_DISTANCE = 1.0  # photo widths; a lens with a 53° field
GAINS = (0.55, 1.15)
GAMMAS = (0.8, 1.25)
MAX_CAST = 0.12  # share by which one colour may be stronger
MAX_SHADING = 0.35  # share by which the light changes from the middle to an edge
SENSOR_NOISE = 2.0  # grey levels
CLUTTER_SHAPES = 60
SKIN_SHARE = 0.2  # of those shapes, painted in the hand's own colour


def perturb(photo: np.ndarray, seed: int) -> np.ndarray:
    """The BGR photo turned any way, scaled, tilted, set on clutter and relit.

    The result is a square as wide as the photo's long side, so the hand stays in view.
    """
    rng = np.random.default_rng(seed)
    matte = hand_matte(photo)
    side = max(photo.shape[:2])
    move = _random_move(matte, side, rng)
    hand, cover = (cv2.warpPerspective(image, move, (side, side)) for image in (photo, matte))
    weight = cover * np.float32(1 / 255)
    ground = _clutter(side, cv2.mean(photo, matte)[:3], rng)
    return _relight(cv2.blendLinear(hand, ground, weight, 1 - weight), rng)


def hand_matte(photo: np.ndarray) -> np.ndarray:
    """Soft uint8 cover of the largest bright thing, with whatever touches it."""
    red = cv2.GaussianBlur(photo[..., 2], (0, 0), 1.5)
    level, _ = cv2.threshold(red, 0, 255, cv2.THRESH_OTSU)
    bright = (red > 0.7 * level).astype(np.uint8)  # lower than Otsu's, to keep the shaded rim
    outlines, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    matte = np.zeros_like(red)
    cv2.fillPoly(matte, [max(outlines, key=cv2.contourArea)], 255)
    return cv2.GaussianBlur(matte & cv2.dilate(bright * 255, None), (0, 0), 1)


def _random_move(matte: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    """The homography of a flat hand that turns and tilts about its middle."""
    (x, y), _ = cv2.minEnclosingCircle(cv2.findNonZero(matte[::4, ::4]) * 4)
    turn, axis = rng.uniform(0, 2 * np.pi, 2)
    tilt = rng.uniform(0, MAX_TILT) * np.array([np.cos(axis), np.sin(axis), 0])
    rotation = cv2.Rodrigues(tilt)[0] @ cv2.Rodrigues(np.array([0, 0, turn]))[0]
    distance = CAMERA_DISTANCE * side
    focal = distance * (1 + rng.uniform(-MAX_SCALE, MAX_SCALE))
    camera = np.array([[focal, 0, side / 2], [0, focal, side / 2], [0, 0, 1]])
    plane = np.column_stack([rotation[:, :2], [0, 0, distance]])
    return np.asarray(camera @ plane @ np.array([[1, 0, -x], [0, 1, -y], [0, 0, 1]]))


def _clutter(side: int, skin: tuple[float, ...], rng: np.random.Generator) -> np.ndarray:
    """Patches, discs and bars of any colour, a little out of focus."""
    small = side // 2
    ground = cv2.resize(rng.integers(0, 256, (5, 5, 3), np.uint8), (small, small))
    for _ in range(CLUTTER_SHAPES):
        skin_like = rng.random() < SKIN_SHARE
        colour = np.multiply(skin, rng.uniform(0.6, 1.2)) if skin_like else rng.uniform(0, 255, 3)
        box = (rng.uniform(0, small, 2), small * 0.3 * rng.random(2) ** 2 + 2, rng.uniform(0, 180))
        if rng.random() < 0.5:
            cv2.ellipse(ground, box, colour.tolist(), cv2.FILLED)
        else:
            cv2.fillConvexPoly(ground, cv2.boxPoints(box).astype(np.int32), colour.tolist())
    return cv2.resize(cv2.GaussianBlur(ground, (0, 0), 1), (side, side))


def _relight(scene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    curve = 255 * np.linspace(0, 1, 256, dtype=np.float32) ** np.float32(rng.uniform(*GAMMAS))
    colour = rng.uniform(*GAINS) * (1 + rng.uniform(-MAX_CAST, MAX_CAST, 3))
    shading = 1 + rng.uniform(-MAX_SHADING, MAX_SHADING, (3, 3, 1))
    shading[1, 1] = 1
    light = cv2.resize((shading * colour).astype(np.float32), scene.shape[1::-1])
    noise = SENSOR_NOISE * rng.standard_normal((*scene.shape[:2], 1), np.float32)
    return cv2.convertScaleAbs(cv2.LUT(scene, curve) * light + noise)
