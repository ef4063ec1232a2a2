"""A TensorFlow Lite graph as a function from one array to arrays."""

import numpy as np

try:
    from ai_edge_litert.interpreter import Interpreter
except ImportError:  # 32-bit Pi OS has only the runtime's older distribution
    from tflite_runtime.interpreter import Interpreter


class Network:
    """Runs on one core. An instance belongs to one thread: the interpreter has no lock."""

    def __init__(self, graph: bytes) -> None:
        self._interpreter = Interpreter(model_content=graph, num_threads=1)
        self._interpreter.allocate_tensors()
        (source,) = self._interpreter.get_input_details()
        self.shape: tuple[int, ...] = tuple(source["shape"])
        self._input = source["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        """The graph's outputs for float32 `values` of the input's size."""
        self._interpreter.set_tensor(self._input, values.reshape(self.shape))
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]
