"""What a backup holds: a manifest, any models of the site's own, and every table's rows."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from edge_palm.store import database, files, schema
from edge_palm.store.archive import BackupError
from edge_palm.store.events import EVENT_COLUMNS
from edge_palm.store.location import model_file
from edge_palm.store.settings import SHIPPED
from edge_palm.store.snapshot import Snapshot
from edge_palm.store.vault import Vault
from edge_palm.store.writer import Transaction

FRAME_ROWS = {"samples": 32, "templates": 8}  # about a megabyte a frame
OTHER_FRAME_ROWS = 5000
STAGED_NAME = "restored.db"

Roster = dict[str, tuple[str, str]]  # by id: the name, and a digest of all that lets them in


@dataclass(frozen=True)
class Manifest:
    """The first frame, which is all that a preview has to read."""

    schema: int
    made: datetime
    data_key: bytes = field(repr=False)
    roster: Roster
    hands: int
    events: int
    unlocking: list[str]  # the hours in which the door stands unlocked

    @classmethod
    def of(cls, view: Snapshot, now: datetime) -> "Manifest":
        hands, events = (view.value(f"SELECT count(*) FROM {name}") for name in ("hands", "events"))
        version = schema.version_of(view.db)
        return cls(version, now, view.vault.key, roster(view), hands, events, unlocking(view))

    @classmethod
    def from_frame(cls, frame: dict[str, Any]) -> "Manifest":
        if frame["schema"] > schema.VERSION:
            raise BackupError("the backup was made by a newer Edge Palm; upgrade this one first")
        return cls(**{**frame, "made": datetime.fromisoformat(frame["made"])})


def roster(view: Snapshot) -> Roster:
    rows = view.db.execute(
        "SELECT id, name, suspended, valid_from, valid_until,"
        " (SELECT hours FROM schedules WHERE id = schedule_id),"
        " (SELECT group_concat(id) FROM"
        "   (SELECT id FROM hands WHERE person_id = people.id ORDER BY id)),"
        " (SELECT group_concat(kind || hex(number) || hex(exact)) FROM"
        "   (SELECT * FROM codes WHERE person_id = people.id ORDER BY kind))"
        " FROM people"
    )
    return {row[0]: (row[1], hashlib.sha256(ascii(row).encode()).hexdigest()[:16]) for row in rows}


def unlocking(view: Snapshot) -> list[str]:
    return [hours for (hours,) in view.db.execute("SELECT hours FROM schedules WHERE unlocking")]


def dump(view: Snapshot, manifest: Manifest) -> Iterator[dict[str, Any]]:
    yield {**vars(manifest), "made": manifest.made.isoformat()}
    for model_id in {view.setting("model"), view.setting("previous_model")} - {None, SHIPPED}:
        with suppress(FileNotFoundError):  # a model can be replaced, and the people cannot
            yield {"model": model_id, "file": model_file(view.folder, model_id).read_bytes()}
    for table in schema.table_names(view.db):
        described = view.db.execute(f"PRAGMA table_info({table})")
        columns = [column[1] for column in described if column[1] != "guard"]
        cursor = view.db.execute(f"SELECT {', '.join(columns)} FROM {table} ORDER BY rowid")
        while rows := cursor.fetchmany(FRAME_ROWS.get(table, OTHER_FRAME_ROWS)):
            yield {"table": table, "columns": columns, "rows": rows}


@contextmanager
def staging(
    scratch: Path, manifest: Manifest, frames: Iterator[dict[str, Any]]
) -> Iterator[Transaction]:
    """Build the backup's database and models in a scratch folder, under today's schema."""
    with closing(database.create(scratch / STAGED_NAME, manifest.schema)) as db:
        db.execute("PRAGMA cache_size = -32000")  # kB: the indexes of a million events
        db.execute("BEGIN")
        for frame in frames:
            if "model" in frame:
                files.write_state_file(
                    model_file(scratch, Path(frame["model"]).name), frame["file"]
                )
            else:
                columns, blanks = (
                    ", ".join(frame["columns"]),
                    ", ".join("?" * len(frame["columns"])),
                )
                insert = f"INSERT INTO {frame['table']} ({columns}) VALUES ({blanks})"
                db.executemany(insert, frame["rows"])
        db.commit()
        schema.migrate(db)
        db.execute("BEGIN")
        db.execute("DELETE FROM door_state")  # an old lockout, or another unit's clock
        db.execute("UPDATE people SET unused_since = NULL")  # or an old backup would expire them
        yield Transaction(Snapshot(scratch, db, Vault(manifest.data_key)))
        db.commit()


def merge_events(scratch: Path, live: Path) -> int:
    """Add the unit's own events that the backup lacks. Returns the id that this reached."""
    with closing(database.open_staged(scratch / STAGED_NAME)) as db:
        db.execute("ATTACH ? AS live", [f"{live.absolute().as_uri()}?mode=ro"])
        db.execute("BEGIN")
        reached = db.execute("SELECT ifnull(max(id), 0) FROM live.events").fetchone()[0]
        # Matching ids are the quick way; times tell the rest, which an earlier restore renumbered.
        lacking = (
            "FROM live.events AS own WHERE NOT EXISTS"
            " (SELECT 1 FROM main.events WHERE id = own.id AND time = own.time)"
        )
        db.execute(
            f"INSERT INTO main.events ({EVENT_COLUMNS}) SELECT {EVENT_COLUMNS} {lacking}"
            " AND time NOT IN (SELECT time FROM main.events AS kept WHERE NOT EXISTS"
            " (SELECT 1 FROM live.events WHERE id = kept.id AND time = kept.time)) ORDER BY id"
        )
        db.commit()
        return reached


def carry_over(live: Snapshot, staged: sqlite3.Connection, merged_until: int | None) -> None:
    """What a restore must not turn back, the most vital first: a damaged store may break off."""

    def copy(target: str, query: str, *parameters: object) -> None:
        rows = live.db.execute(query, parameters)
        staged.executemany(f"{target} VALUES ({', '.join('?' * len(rows.description))})", rows)

    credentials = "SELECT * FROM settings WHERE name IN ('password', 'has_made_tokens')"
    if live.value(credentials):
        staged.execute("DELETE FROM tokens")
        copy("REPLACE INTO settings", credentials)
        copy("INSERT INTO tokens", "SELECT * FROM tokens")
    copy("INSERT INTO door_state", "SELECT * FROM door_state")
    copy("REPLACE INTO cursors", "SELECT * FROM cursors")
    if merged_until is not None:
        newer = f"SELECT {EVENT_COLUMNS} FROM events WHERE id > ? ORDER BY id"
        copy(f"INSERT INTO events ({EVENT_COLUMNS})", newer, merged_until)
        known = "SELECT id, name, search FROM people UNION ALL SELECT * FROM former_people"
        copy("INSERT OR IGNORE INTO former_people", known)
        staged.execute(
            "DELETE FROM former_people WHERE id IN (SELECT id FROM people)"
            " OR NOT EXISTS (SELECT 1 FROM events WHERE person_id = former_people.id)"
        )
    # Ids and counts that others hold on to never fall.
    last_id = live.value("SELECT seq FROM sqlite_sequence") or 0
    staged.execute("UPDATE sqlite_sequence SET seq = max(seq, ?)", [last_id])
    enrolments = live.setting("enrolments") or 0
    staged.execute("UPDATE settings SET value = value + ? WHERE name = 'enrolments'", [enrolments])
