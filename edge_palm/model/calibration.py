"""How rare each detail score is among strangers."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Calibration:
    scores: np.ndarray  # scores[k] is the score that one stranger in 10**k reaches

    def rarity(self, score: np.ndarray) -> np.ndarray:
        """−log10 of a stranger's chance in one comparison. The last slope goes on for ever."""
        beyond = np.maximum(score - self.scores[-1], 0) / (self.scores[-1] - self.scores[-2])
        return np.asarray(np.interp(score, self.scores, np.arange(len(self.scores))) + beyond)
