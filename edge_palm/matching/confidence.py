"""The one scale: −log10 of the chance that a stranger scores this high against one hand.

Every further sample or look is one more chance for a stranger, and is paid for in full (the union
bound), so no setting and no amount of learning can raise that chance.
"""

import math

import numpy as np

STRANGERS = 1e-5  # the default share of strangers' attempts that may open the door
LOWEST_THRESHOLD = 6.0

# Learned samples count only for a hand that reaches this against the enrolment samples alone. If an
# attacker does teach the door their own hand, it still has one chance in a thousand at best.
RESEMBLANCE = 3.0

# Half of the allowed chance goes to the palm alone, and half to palms whose fingers win the vote.
# The vote is set to pass 1 stranger in 100, but that travels badly to other cameras. At a third,
# even a vote that passed everyone would only double a stranger's chance.
FINGER_PASS_RATE = 1 / 3
PALM_SHARE = 0.5
FINGER_BONUS = math.log10(1 + (1 - PALM_SHARE) / PALM_SHARE / FINGER_PASS_RATE)
# Outside this span the fingers could change no decision, so the time to trace them is saved.
DOUBTFUL, CERTAIN = 4.0, 10.0


def threshold(hands: int, strangers: float = STRANGERS) -> float:
    """The confidence that lets a share `strangers` of strangers in, with `hands` searched."""
    return max(LOWEST_THRESHOLD, math.log10(max(hands, 1) / strangers))


def best_of(rarities: np.ndarray, looks: int = 1) -> np.ndarray:
    """The palm's confidence, from the rarity of its score against each sample on the last axis."""
    chances = rarities.shape[-1] * looks / PALM_SHARE
    return np.asarray(np.maximum(rarities.max(axis=-1) - math.log10(chances), 0))


def fingers_count(palm: np.ndarray) -> np.ndarray:
    return (palm >= DOUBTFUL) & (palm < CERTAIN)


def fused(palm: np.ndarray, fingers_agree: np.ndarray) -> np.ndarray:
    """The confidence of a palm for which the fingers count."""
    return np.minimum(palm + FINGER_BONUS * fingers_agree, CERTAIN)
