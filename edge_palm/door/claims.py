"""A card or PIN names the person first, and only that person's hand will then do."""

from dataclasses import dataclass

from edge_palm.door.lockout import DOOR

CLAIM_S = 15.0  # from the last key to the hand


@dataclass(frozen=True)
class Claim:
    """A code that is nobody's makes a claim too, so that it looks the same from outside."""

    person_id: str | None
    hand_ids: tuple[str, ...]
    until: float  # monotonic seconds


@dataclass(frozen=True)
class Expectation:
    """Whose hand may open the door just now. Each new one has a higher number."""

    required: bool  # whether a hand without a claim is ignored
    number: int = 0
    claim: Claim | None = None

    def claimed(self, person_id: str | None, hands: tuple[str, ...], now: float) -> "Expectation":
        return Expectation(self.required, self.number + 1, Claim(person_id, hands, now + CLAIM_S))

    def spent(self) -> "Expectation":
        """A claim is good for one attempt."""
        return Expectation(self.required, self.number + 1) if self.claim else self

    def at(self, now: float) -> "Expectation":
        return self.spent() if self.claim and now >= self.claim.until else self

    @property
    def searching(self) -> bool:
        return self.claim is not None or not self.required

    @property
    def hand_ids(self) -> tuple[str, ...] | None:
        """None stands for everyone's."""
        return self.claim.hand_ids if self.claim else None

    @property
    def person_id(self) -> str | None:
        return self.claim.person_id if self.claim else None

    @property
    def lockout_key(self) -> str:
        return self.person_id or DOOR

    def admits(self, hand_id: str) -> bool:
        return hand_id in self.claim.hand_ids if self.claim else not self.required
