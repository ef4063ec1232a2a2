"""What a check has to say."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    OK = "ok"
    FIX = "fix"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    part: str
    verdict: Verdict
    text: str


def ok(part: str, text: str) -> list[Finding]:
    return [Finding(part, Verdict.OK, text)]


def fix(part: str, *problems: str) -> list[Finding]:
    return [Finding(part, Verdict.FIX, problem) for problem in problems]


def skipped(part: str, why: str) -> list[Finding]:
    return [Finding(part, Verdict.SKIPPED, why)]
