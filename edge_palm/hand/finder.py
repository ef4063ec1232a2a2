"""Finds a hand in a frame, follows it, and says whether its palm can be matched."""

from itertools import islice

import numpy as np

from edge_palm.hand.crop import crop_of, cut_patch, fit_crop
from edge_palm.hand.detector import PalmDetector
from edge_palm.hand.landmarks import Pose, locate, region_around
from edge_palm.hand.quality import crop_fault, crop_quality, pose_fault
from edge_palm.hand.reasons import Reason
from edge_palm.hand.sighting import Sighting, Unusable
from edge_palm.network import Network

MAX_CANDIDATES = 3  # detections given to the landmark network; bounds the time on clutter


class HandFinder:
    """Frames are uint8 BGR. An instance belongs to one thread, and keeps nothing between calls."""

    def __init__(self, detector: Network, landmarks: Network) -> None:
        self._detect = PalmDetector(detector)
        self._landmarks = landmarks

    def find(self, frame: np.ndarray) -> Sighting | Unusable:
        """Searches the whole frame."""
        for region in islice(self._detect(frame), MAX_CANDIDATES):
            if pose := locate(self._landmarks, frame, region):
                return _judge(frame, pose)
        return Unusable(Reason.NO_HAND)

    def track(self, frame: np.ndarray, landmarks: np.ndarray) -> Sighting | Unusable:
        """Looks only where the hand was a moment ago, in a third of the time."""
        pose = locate(self._landmarks, frame, region_around(landmarks))
        return _judge(frame, pose) if pose else Unusable(Reason.NO_HAND)


def _judge(frame: np.ndarray, pose: Pose) -> Sighting | Unusable:
    to_crop = fit_crop(pose.landmarks)
    if reason := pose_fault(pose, to_crop, frame.shape):
        return Unusable(reason, pose.landmarks)
    patch = cut_patch(frame, to_crop)
    crop = crop_of(patch)
    if reason := crop_fault(crop):
        return Unusable(reason, pose.landmarks)
    return Sighting(frame, pose.landmarks, to_crop, patch, crop, crop_quality(crop))
