"""Finger shape, after Amayeh et al.: Zernike magnitudes, one SVDD a finger, a majority vote."""

from edge_palm.fingers.model import FingerModel
from edge_palm.fingers.template import FingerTemplate, majority, vouches
from edge_palm.fingers.zernike import FEATURES, describe

__all__ = ["FEATURES", "FingerModel", "FingerTemplate", "describe", "majority", "vouches"]
