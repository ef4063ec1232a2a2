"""How fast the door sees: frames to a match, a tracked frame, start-up, and idling.

python -m checks.vision_speed [--presentations 100]
"""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import TypeVar

import click
import cv2
import numpy as np

from checks.fill import fill
from edge_palm.config import CameraConfig, Config, GpioConfig
from edge_palm.hardware.camera import Frame
from edge_palm.liveness import Finding
from edge_palm.matching import MAX_FRAMES
from edge_palm.model.hand_networks import landmark_network
from edge_palm.service import messages as m
from edge_palm.service.daemon.process import Daemon
from edge_palm.service.vision.examiner import Evidence
from edge_palm.service.vision.presentation import Presentation
from edge_palm.sim import DrawnHand, photo
from edge_palm.sim.rig import Rig
from edge_palm.sim.site import Site
from tests.vision.bench import Bench, open_bench

RESIDENT, STRANGER = DrawnHand.numbered(1), DrawnHand.numbered(2)
IDLE_S = 30
T = TypeVar("T")


class ChargedRig(Rig):
    """Its clock also runs while vision computes, `slowness` times over. Drawing is free."""

    def __init__(self, site: Site, seed: int, slowness: float) -> None:
        super().__init__(site, seed)
        self._slowness, self._charged = slowness, time.thread_time()

    def now(self) -> float:
        return self._after_charging(super().now)

    def read(self) -> Frame:
        return self._after_charging(super().read)

    def glance(self, wait_s: float) -> np.ndarray:
        return self._after_charging(lambda: Rig.glance(self, wait_s))

    def _after_charging(self, call: Callable[[], T]) -> T:
        self.rest(self._slowness * (time.thread_time() - self._charged))
        result = call()
        self._charged = time.thread_time()
        return result


def frames_to_match(bench: Bench, seed: int, slowness: float, readout_s: float) -> float:
    """From the moment that the hand stops moving into place."""
    site = replace(Site.indoors(np.random.default_rng(seed)), readout_s=readout_s)
    bench.mount(rig := ChargedRig(site, seed, slowness))
    verdict = bench.present(RESIDENT.surface)
    matched = verdict and verdict.outcome is m.Outcome.MATCH
    return (rig.now() - rig.visit.settles) / rig.period_s if matched else np.inf


def cpu_s(call: Callable[[], object]) -> float:
    began = time.thread_time()
    call()
    return time.thread_time() - began


def tracked_frame_in_landmark_runs(bench: Bench, hand: DrawnHand) -> float:
    network, hands = landmark_network(), bench.hands
    blank, ratios = np.zeros(network.shape, np.float32), []
    for shot in range(10, 40):
        image = photo(hand, shot, size=(1280, 960))
        landmarks = bench.finder.find(image).landmarks

        def decide(image: np.ndarray = image, landmarks: np.ndarray = landmarks) -> None:
            seen = bench.finder.track(image, landmarks)
            presentation = Presentation(0, lambda: hands.attempt(None, MAX_FRAMES))
            presentation.weigh(Evidence(Finding.LIVE, (seen,)))

        ratios.append(cpu_s(decide) / median(cpu_s(lambda: network(blank)) for _ in range(3)))
    return median(ratios)


def used_by(pid: int) -> np.ndarray:
    """Seconds of CPU, and bytes written to disk."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    io = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return np.array([sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(io["write_bytes"])])


def time_the_daemon(state: Path) -> None:
    began = time.monotonic()
    config = Config(CameraConfig("simulated"), GpioConfig("mock"))
    with Daemon(config, state) as daemon:
        while not daemon.services.live.status().camera_ready:
            time.sleep(0.01)
        print(f"start to ready, 10,000 hands: {time.monotonic() - began:.2f} s")
        time.sleep(2)
        before = [used_by(pid) for pid in (os.getpid(), daemon.vision.pid)]
        time.sleep(IDLE_S)
        door, vision = np.array([used_by(os.getpid()), used_by(daemon.vision.pid)]) - before
        print(
            f"idle for {IDLE_S} s: door {door[0] / IDLE_S:.1%} and vision {vision[0] / IDLE_S:.1%}"
            f" of a core, drawing the scene included; {door[1] + vision[1]:.0f} bytes written"
        )


@click.command()
@click.option("--presentations", default=100)
def main(presentations: int) -> None:
    cv2.setNumThreads(1)
    with TemporaryDirectory() as folder:
        state = Path(folder) / "thousand"
        fill(state, people=999, events=0, samples=False)
        with open_bench(state) as bench:
            bench.mount(Rig(Site()), obliging=True)
            bench.keep(bench.gather(RESIDENT.surface))
            for name, hand in ("enrolled hand", RESIDENT), ("stranger", STRANGER):
                ratio = tracked_frame_in_landmark_runs(bench, hand)
                print(f"tracked 1280×960 frame to decision, 1,000 hands, {name}: {ratio:.2f} L")
            for name, slowness, readout_s, count in (
                ("as the rig is", 1, Site.readout_s, presentations),
                ("read-out of a whole frame", 1, Rig.period_s, presentations // 4),
                ("a processor 6 times slower", 6, Site.readout_s, presentations // 4),
            ):
                frames = np.array(
                    [frames_to_match(bench, n, slowness, readout_s) for n in range(count)]
                )
                print(
                    f"steady hand to match, {name}: median {np.median(frames):.1f} frames;"
                    f" {sum(frames <= 10)} of {count} within 10, the slowest {frames.max():.1f}"
                )
        fill(state := Path(folder) / "ten thousand", people=10_000, events=0, samples=False)
        time_the_daemon(state)


if __name__ == "__main__":
    main()
