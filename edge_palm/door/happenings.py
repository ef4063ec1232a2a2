"""The words in which the door tells what it did."""

from enum import StrEnum


class Cause(StrEnum):
    """The only reasons for which the lock is ever released."""

    GRANT = "grant"
    EXIT_BUTTON = "exit_button"
    COMMAND = "command"
    SCHEDULE = "schedule"


class Alarm(StrEnum):
    FORCED = "forced"
    HELD_OPEN = "held_open"
    TAMPER = "tamper"
    LOCKOUT = "lockout"
    DURESS = "duress"
