"""Works the two lights in step with the camera."""

import math
from random import SystemRandom

from edge_palm.hardware.camera import Lights
from edge_palm.liveness import Flash, Spell, random_order, switch_time
from edge_palm.service.vision.feed import Feed

IDLE_LEVEL = 0.2  # of each light: enough to find a hand in the dark
# A flash brightens at most twice. With this between them, no second holds more than the three
# that guidance on photosensitive epilepsy allows.
REST_S = 1.0


class Flasher:
    def __init__(self, feed: Feed, lights: Lights) -> None:
        self._feed, self._camera, self._lights = feed, feed.camera, lights
        self._last = -math.inf

    @property
    def rested(self) -> bool:
        return self._camera.now() - self._last >= REST_S

    def flash(self) -> Flash | None:
        """None if the camera dropped one of the three frames."""
        feed, camera = self._feed, self._camera
        frames, spells = [], []
        try:
            for light in random_order(SystemRandom()):
                self._lights.set(*light.value)
                start = camera.now()
                due = switch_time(start, feed.latest, camera.period_s)
                while feed.next_arrival() < due:  # the camera keeps only its newest frame
                    frames.append(feed.read())
                camera.rest(max(due - camera.now(), 0))
                spells.append(Spell(light, start, camera.now()))
        finally:
            self._lights.set(IDLE_LEVEL, IDLE_LEVEL)
            self._last = camera.now()
        while feed.latest.end + camera.period_s < spells[-1].end:
            frames.append(feed.read())
        return Flash.among(frames, spells)
