"""The Gabor-LDA embedding of a crop. The cosine of two embeddings is their dot product."""

import numpy as np

from edge_palm.network import Network
from edge_palm.palm.illumination import normalise


class Embedder:
    """Runs a model's graph, which holds the selected Gabor points and the LDA matrix."""

    def __init__(self, graph: bytes) -> None:
        self._network = Network(graph)

    def __call__(self, crop: np.ndarray) -> np.ndarray:
        (projection,) = self._network(normalise(crop))
        return unit(projection.ravel())


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length one along the last axis. Zero stays zero."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
