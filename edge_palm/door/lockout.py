"""Failed attempts, and the growing delay that follows them. Times are monotonic seconds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

DOOR = "door"  # whose failure it is when nobody was claimed; any other key is a person's id
FAILURES_TO_DELAY = 5
FIRST_DELAY_S = 10.0  # doubles with each further failure
DOOR_CAP_S = 60.0  # short, or a passer-by could shut everyone out
PERSON_CAP_S = 900.0
MOST_FAILURES = 12  # the first count at which both caps are reached
FORGIVE_EVERY_S = 300.0  # one failure, counted from the end of the delay


@dataclass(frozen=True)
class _Record:
    failures: int
    delayed_until: float

    def failures_at(self, now: float) -> int:
        forgiven = int(max(0.0, now - self.delayed_until) // FORGIVE_EVERY_S)
        return max(0, self.failures - forgiven)


class Lockout:
    def __init__(self, saved: Mapping[str, Sequence[int]], now: float) -> None:
        """No clock is trusted across a restart, so a delay that was running starts again."""
        self._records = {
            key: _Record(failures, now + (_delay_s(key, failures) if delayed else 0))
            for key, (failures, delayed) in saved.items()
        }

    def fail(self, key: str, now: float) -> None:
        before = self._records[key].failures_at(now) if key in self._records else 0
        failures = min(before + 1, MOST_FAILURES)
        self._records[key] = _Record(failures, now + _delay_s(key, failures))

    def succeed(self, key: str) -> None:
        self._records.pop(key, None)

    def clear(self) -> None:
        self._records = {}

    def remaining_s(self, key: str, now: float) -> float:
        record = self._records.get(key)
        return max(0.0, record.delayed_until - now) if record else 0.0

    def delaying(self, now: float) -> bool:
        return any(now < record.delayed_until for record in self._records.values())

    def snapshot(self, now: float) -> dict[str, list[int]]:
        """What to save. It changes in a few steps, and is empty once all is forgiven."""
        self._records = {key: r for key, r in self._records.items() if r.failures_at(now)}
        return {
            key: [record.failures_at(now), now < record.delayed_until]
            for key, record in self._records.items()
        }


def _delay_s(key: str, failures: int) -> float:
    if failures < FAILURES_TO_DELAY:
        return 0.0
    cap = DOOR_CAP_S if key == DOOR else PERSON_CAP_S
    return min(cap, FIRST_DELAY_S * 2 ** (failures - FAILURES_TO_DELAY))
