"""Run the long jobs against the real daemon while someone keeps coming in.

python -m checks.store_busy

It fails if an enrolled hand is taken for a stranger's, or if the relock is late.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from checks.store_speed import EDGE_PALM, write_sheet
from edge_palm.model.calibration import Calibration
from edge_palm.model.file import load_model
from edge_palm.service.demo import DemoDoor, demo_door
from edge_palm.store.records import EventFilter

LATE_S = 0.5
PRESENT_EVERY_S = 3.0  # the demo's lock is released for 2 s


def main() -> None:
    with TemporaryDirectory() as name, demo_door() as door:
        scratch = Path(name)
        door.enrol_resident()
        shipped = load_model()
        other = replace(shipped, calibration=Calibration(shipped.calibration.scores + 0.01))
        (scratch / "other.model").write_bytes(other.to_bytes())
        jobs = [
            ("import", write_sheet(scratch, 10_000, with_photos=False)),
            ("import", write_sheet(scratch, 100, with_photos=True)),
            ("backup", scratch / "backup"),
            ("restore", scratch / "backup", "--yes"),
            ("model", "use", scratch / "other.model"),
            ("model", "undo"),
        ]
        for job in jobs:
            _come_in_during(door, job)
        changes = door.daemon.pins.relay.pin.states  # each with the time since the one before
        releases = [after.timestamp for before, after in pairwise(changes) if before.state]
        denied = door.services.manager.store.events(EventFilter("denied"), limit=1000)
        overrun_s = max(releases) - door.services.config.door.release_s
    reasons = [event.reason for event in denied]
    print(f"{len(releases)} releases, the longest {overrun_s:+.3f} s late; refusals: {reasons}")
    sys.exit(overrun_s > LATE_S or bool({"stranger", "store_fault", "removed"} & set(reasons)))


def _come_in_during(door: DemoDoor, job: tuple[object, ...]) -> None:
    state = {"EDGE_PALM_STATE": str(door.services.state), "EDGE_PALM_PASSPHRASE": "busy check"}
    relay = door.daemon.pins.relay.pin
    started, before, shown = time.monotonic(), len(relay.states), 0
    command = [EDGE_PALM, *map(str, job)]
    with subprocess.Popen(command, env=os.environ | state, stdout=subprocess.DEVNULL) as running:
        while running.poll() is None:
            door.play("resident")
            shown += 1
            with suppress(subprocess.TimeoutExpired):
                running.wait(PRESENT_EVERY_S)
    if running.returncode:
        sys.exit(f"{command} failed")
    ended, grants = time.monotonic(), sum(change.state for change in relay.states[before:])
    door.wait_for("the relock", lambda: not door.relay_on)
    relocked = time.monotonic()
    while not door.relay_on and time.monotonic() < ended + 60:
        door.play("resident")
        _wait_for_release(door)
    if not door.relay_on:
        sys.exit(f"no grant after {command}")
    print(
        f"{job[0]:8}{ended - started:5.1f} s, {grants} grants of {shown} presentations;"
        f" the next grant {time.monotonic() - relocked:.1f} s later",
        flush=True,
    )
    door.wait_for("the relock", lambda: not door.relay_on)


def _wait_for_release(door: DemoDoor) -> None:
    deadline = time.monotonic() + PRESENT_EVERY_S
    while not door.relay_on and time.monotonic() < deadline:
        time.sleep(0.02)


if __name__ == "__main__":
    main()
