"""Whether a reading is of a live hand. The limits come from `python -m checks.liveness`."""

from enum import StrEnum

import numpy as np

from edge_palm.hand import Sighting
from edge_palm.liveness.reading import Reading

MIN_ANSWER = 0.2  # under this, noise and flicker drown the relief
MIN_LIKENESS = 0.6  # one palm in both frames gives 0.9, and two palms 0.1
MAX_CLIPPED = 0.1
MIN_ROUNDNESS = 0.08  # fingers give 0.12 to 0.3, flat paper under 0.02
FLAT_ROUNDNESS = 0.04
MIN_DEPTH = 0.015  # palms give 0.03 to 0.06, matte paper 0.01
MAX_DEPTH = 0.8  # times the roundness; more is a reflection in gloss
MIN_SAME_RELIEF = 0.6  # correlation with the enrolled relief
SAME_DEPTH = (0.4, 2.5)  # times the enrolled depth
MIN_UPRIGHT = 0.7  # cosine; lights left and right show nothing of fingers that lie sideways
# Of full scale, at the exposure that suits the lights:
SKIN_ADDS = 0.025  # the darkest skin gains more than this from one light
BRIGHTEST_SCREEN = 0.5  # anything brighter may be a hand in the sun


class Finding(StrEnum):
    LIVE = "live"
    SCREEN = "screen"
    FLAT = "flat"
    OTHER_RELIEF = "other_relief"
    TOO_BRIGHT = "too_bright"
    TURNED = "turned"
    UNCLEAR = "unclear"

    @property
    def spoof(self) -> bool:
        return self in (Finding.SCREEN, Finding.FLAT, Finding.OTHER_RELIEF)

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Finding.LIVE: "",
    Finding.SCREEN: "it did not answer the lights, like a screen",
    Finding.FLAT: "it was flat, like a print",
    Finding.OTHER_RELIEF: "the palm's relief was not the one enrolled",
    Finding.TOO_BRIGHT: "it is too bright to check the hand; shade the palm",
    Finding.TURNED: "the hand lies sideways; point the fingers up",
    Finding.UNCLEAR: "the hand could not be checked; hold it open and still",
}


def is_upright(hand: Sighting) -> bool:
    across, along = hand.to_crop[:, 0]
    return bool(abs(across) >= MIN_UPRIGHT * np.hypot(across, along))


def judge(reading: Reading, exposure: float) -> Finding:
    """What any live hand shows. `exposure` is a multiple of the one that suits the lights."""
    if reading.answer < MIN_ANSWER:
        dull = reading.added < SKIN_ADDS * exposure
        dim = reading.ambient < BRIGHTEST_SCREEN * exposure
        return Finding.SCREEN if dull and dim else Finding.TOO_BRIGHT
    if not (reading.likeness >= MIN_LIKENESS and reading.clipped <= MAX_CLIPPED):
        return Finding.UNCLEAR
    hollowed = MIN_DEPTH <= reading.depth <= MAX_DEPTH * reading.roundness
    if hollowed and reading.roundness >= MIN_ROUNDNESS:
        return Finding.LIVE
    return Finding.FLAT if abs(reading.roundness) < FLAT_ROUNDNESS else Finding.UNCLEAR


def is_same_relief(seen: np.ndarray, enrolled: np.ndarray) -> bool:
    shallow, deep = SAME_DEPTH
    return bool(
        shallow * enrolled.std() < seen.std() < deep * enrolled.std()
        and np.corrcoef(seen.ravel(), enrolled.ravel())[0, 1] >= MIN_SAME_RELIEF
    )
