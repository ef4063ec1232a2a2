"""Named arrays as bytes: a line of JSON, then the raw values. Reading it runs no code."""

import json
import math
from collections.abc import Mapping

import numpy as np


def pack(arrays: Mapping[str, np.ndarray]) -> bytes:
    index = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    return b"".join([json.dumps(index).encode(), b"\n", *(a.tobytes() for a in arrays.values())])


def unpack(data: bytes) -> dict[str, np.ndarray]:
    offset = data.index(b"\n") + 1
    arrays = {}
    for name, dtype, shape in json.loads(data[:offset]):
        # The copy aligns the values, which 32-bit Arm needs.
        arrays[name] = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape).copy()
        offset += arrays[name].nbytes
    return arrays
