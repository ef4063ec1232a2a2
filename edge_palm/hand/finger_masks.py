"""The five fingers: what an opening takes off the silhouette."""

import cv2
import numpy as np

from edge_palm.hand.geometry import upright
from edge_palm.hand.landmarks import FINGER_JOINTS
from edge_palm.hand.sample import FingerMasks
from edge_palm.hand.silhouette import Silhouette


def finger_masks(silhouette: Silhouette) -> FingerMasks:
    core = cv2.distanceTransform(silhouette.mask, cv2.DIST_L2, 5) > 32
    beyond = cv2.distanceTransform((~core).astype(np.uint8), cv2.DIST_L2, 5) > 35
    _, labels = cv2.connectedComponents(silhouette.mask * beyond)
    masks: list[np.ndarray | None] = []
    for joints in silhouette.landmarks[FINGER_JOINTS]:
        x, y = joints[2:].mean(axis=0).astype(int)
        to_mask = upright(joints[3], joints[3] - joints[1], 0.5, np.array([32, 12]))
        finger = (labels == labels[y, x]).astype(np.uint8) * 255
        masks.append(cv2.warpAffine(finger, to_mask, (64, 128)) if labels[y, x] else None)
    return tuple(masks)
