"""Contacts bounce, and long wires pick up spikes."""

STEADY_READINGS = 3


class Debounced:
    """One switch. Its first reading is believed; after that a change has to last."""

    def __init__(self) -> None:
        self._value: bool | None = None
        self._dissent = 0

    def read(self, raw: bool) -> bool:
        self._dissent = 0 if raw == self._value else self._dissent + 1
        if self._value is None or self._dissent >= STEADY_READINGS:
            self._value, self._dissent = raw, 0
        return self._value
