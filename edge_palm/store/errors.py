"""What can go wrong with the store, and with what it is asked to keep."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from edge_palm.errors import EdgePalmError

FaultState = Literal[
    "full", "read_only", "damaged", "missing_key", "wrong_key", "too_new", "unavailable"
]


class NotFound(EdgePalmError):
    """No such person, hand, schedule or token."""


class Conflict(EdgePalmError):
    """The request clashes with what is already stored."""


class InvalidInput(EdgePalmError):
    """A name, code, date or file that cannot be taken as it is."""


class StoreLocked(EdgePalmError):
    """Another process is the store's writer."""


class StoreFault(EdgePalmError):
    """The store cannot be read or written; `state` says why in one word."""

    def __init__(self, message: str, state: FaultState) -> None:
        super().__init__(message)
        self.state = state


def damaged(folder: Path, symptom: object) -> StoreFault:
    return StoreFault(
        f"the store in {folder} is damaged ({symptom}); run `edge-palm restore FILE`,"
        " or move the folder aside to start with nobody enrolled",
        "damaged",
    )


@contextmanager
def as_store_faults(folder: Path) -> Iterator[None]:
    """Turn the errors of SQLite and of the disk into faults that a person can act on."""
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # a mistake in this program, not a state of the store
    except (sqlite3.DatabaseError, OSError) as error:
        raise _fault(folder, error) from error


def _fault(folder: Path, error: sqlite3.DatabaseError | OSError) -> StoreFault:
    system = getattr(error, "errno", None)
    sqlite = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if isinstance(error, OSError):
        sqlite = sqlite3.SQLITE_IOERR
    if system in (errno.ENOSPC, errno.EDQUOT) or sqlite == sqlite3.SQLITE_FULL:
        return StoreFault(f"the disk that holds {folder} is full; free some space", "full")
    if system == errno.EROFS or sqlite == sqlite3.SQLITE_READONLY:
        return StoreFault(
            f"{folder} is read-only; check the disk and the folder's permissions", "read_only"
        )
    if system in (errno.EACCES, errno.EPERM):
        return StoreFault(
            f"no permission to use {folder}; run this with sudo,"
            " or set EDGE_PALM_STATE to a folder of your own",
            "unavailable",
        )
    if sqlite in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
        return damaged(folder, error)
    cause = getattr(error, "strerror", None) or error
    return StoreFault(
        f"the store in {folder} cannot be used ({cause}); check the folder and its disk",
        "unavailable",
    )
