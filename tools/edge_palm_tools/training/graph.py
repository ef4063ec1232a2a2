"""Writes the selected Gabor points and the LDA matrix as a TensorFlow Lite graph.

Only first versions of plain operators are used, so that tflite-runtime 2.14 loads it too.
"""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from edge_palm.palm import CROP
from edge_palm_tools.training.gabor import GaborPoints


def embedding_graph(points: GaborPoints, matrix: np.ndarray) -> bytes:
    """A graph from a normalised crop [128, 128] to `matrix` times `points.features`."""
    graph = _Graph()
    image = graph.tensor((CROP, CROP))
    filters = np.concatenate([points.across.real, points.across.imag])
    rows = graph.transpose(graph.dense(image, filters))
    parts = np.concatenate([points.across_of, points.across_of + len(points.across)])
    picked = graph.gather(rows, parts)  # [2 × points, 128]: real parts, then imaginary parts

    # (a + ib)(c + id) = (ac − bd) + i(ad + bc), summed down the image.
    down, count = points.down[points.down_of], len(points.down_of)
    squares = []
    for halves in ([down.real, -down.imag], [down.imag, down.real]):
        products = graph.apply("MUL", picked, graph.constant(np.concatenate(halves)))
        sums = graph.reshape(graph.dense(products, np.ones((1, CROP))), (2, count))
        part = graph.dense(graph.transpose(sums), np.ones((1, 2)))
        squares.append(graph.apply("MUL", part, part))
    magnitude = graph.apply("SQRT", graph.apply("ADD", *squares))
    features = graph.reshape(graph.apply("SQRT", magnitude), (1, count))
    return graph.finish(image, graph.dense(features, matrix))


class _Graph:
    """A tensor is its index."""

    def __init__(self) -> None:
        self._graph = schema.SubGraphT()
        self._graph.tensors, self._graph.operators = [], []
        self._model = schema.ModelT()
        self._model.version, self._model.subgraphs = 3, [self._graph]
        self._model.buffers, self._model.operatorCodes = [schema.BufferT()], []

    def tensor(self, shape: tuple[int, ...]) -> int:
        tensor = schema.TensorT()
        tensor.shape, tensor.type = list(shape), schema.TensorType.FLOAT32
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1

    def constant(self, values: np.ndarray) -> int:
        index, whole = self.tensor(values.shape), values.dtype.kind == "i"
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(values.astype("<i4" if whole else "<f4").tobytes(), np.uint8)
        self._graph.tensors[index].buffer = len(self._model.buffers)
        self._model.buffers.append(buffer)
        if whole:
            self._graph.tensors[index].type = schema.TensorType.INT32
        return index

    def apply(self, name: str, *inputs: int) -> int:
        """An operator that works value by value."""
        return self._operator(name, inputs, self._shape(inputs[0]))

    def dense(self, rows: int, weights: np.ndarray) -> int:
        inputs = rows, self.constant(weights), self.constant(np.zeros(len(weights)))
        return self._operator("FULLY_CONNECTED", inputs, (self._shape(rows)[0], len(weights)))

    def transpose(self, source: int) -> int:
        inputs = source, self.constant(np.array([1, 0]))
        return self._operator("TRANSPOSE", inputs, self._shape(source)[::-1])

    def gather(self, source: int, rows: np.ndarray) -> int:
        inputs = source, self.constant(rows)
        return self._operator("GATHER", inputs, (len(rows), self._shape(source)[1]))

    def reshape(self, source: int, shape: tuple[int, ...]) -> int:
        return self._operator("RESHAPE", (source, self.constant(np.array(shape))), shape)

    def finish(self, source: int, result: int) -> bytes:
        self._graph.inputs, self._graph.outputs = [source], [result]
        builder = flatbuffers.Builder()
        builder.Finish(self._model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _shape(self, tensor: int) -> tuple[int, ...]:
        return tuple(self._graph.tensors[tensor].shape)

    def _operator(self, name: str, inputs: tuple[int, ...], shape: tuple[int, ...]) -> int:
        code = schema.OperatorCodeT()
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, name)
        operator = schema.OperatorT()
        operator.opcodeIndex = len(self._model.operatorCodes)
        operator.inputs, operator.outputs = list(inputs), [self.tensor(shape)]
        if name in ("ADD", "MUL", "GATHER", "FULLY_CONNECTED"):
            options = name.title().replace("_", "") + "Options"
            defaults: Any = getattr(schema, options + "T")()
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = defaults
        self._model.operatorCodes.append(code)
        self._graph.operators.append(operator)
        return int(operator.outputs[0])
