"""Error rates. A higher score is a better match, and a score at the threshold is accepted.

NaN is a failure to acquire. It rejects a true hand, and is left out of the strangers, where it
would flatter the false match rate.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Scores:
    genuine: np.ndarray  # sorted; −∞ for a failure to acquire
    stranger: np.ndarray  # sorted

    @classmethod
    def of(cls, genuine: np.ndarray, stranger: np.ndarray) -> "Scores":
        genuine = np.where(np.isnan(genuine), -np.inf, genuine)
        return cls(np.sort(genuine), np.sort(stranger[~np.isnan(stranger)]))

    def fnmr(self, threshold: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.searchsorted(self.genuine, threshold) / len(self.genuine))

    def fmr(self, threshold: np.ndarray | float) -> np.ndarray:
        return np.asarray(1 - np.searchsorted(self.stranger, threshold) / len(self.stranger))

    def eer(self) -> float:
        """The lowest rate that neither error exceeds."""
        thresholds = np.r_[self.genuine[np.isfinite(self.genuine)], np.inf]
        return float(np.maximum(self.fnmr(thresholds), self.fmr(thresholds)).min())

    def fnmr_at(self, fmr: float) -> float:
        highest_refused = self.stranger[-1 - int(fmr * len(self.stranger))]
        return float(np.searchsorted(self.genuine, highest_refused, "right") / len(self.genuine))

    def d_prime(self) -> float:
        genuine = self.genuine[np.isfinite(self.genuine)]
        spread = np.sqrt((genuine.var() + self.stranger.var()) / 2)
        return float((genuine.mean() - self.stranger.mean()) / spread)
