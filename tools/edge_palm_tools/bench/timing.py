"""A measured row, and how calls are timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

REPEATS = 41


@dataclass(frozen=True)
class Row:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool | None:
        if self.at_most is not None:
            return self.value <= self.at_most
        return None if self.at_least is None else self.value >= self.at_least


def milliseconds(call: Callable[[], object], repeats: int = REPEATS) -> float:
    """The median of warm calls."""
    call()
    return median(once(call) for _ in range(repeats))


def once(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - began)
