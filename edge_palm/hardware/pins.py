"""The choice between real and mock pins, which is never made by fallback."""

import importlib
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from tempfile import TemporaryDirectory

from gpiozero import Factory
from gpiozero.pins.mock import MockFactory, MockPWMPin

from edge_palm.errors import EdgePalmError

MOCK_HISTORY = 1000  # changes that a mock pin remembers, so that a long replay does not grow


class PinError(EdgePalmError):
    """The pins cannot be reached, or another program holds one."""


class _MockPin(MockPWMPin):
    def _change_state(self, value: float) -> bool:
        del self.states[:-MOCK_HISTORY]
        return super()._change_state(value)


def pin_factory(backend: str) -> Factory:
    if backend == "mock":
        return MockFactory(pin_class=_MockPin)
    with _folder_for_lgpio():
        try:
            importlib.import_module("lgpio")
        except ImportError as error:
            raise PinError(
                f"lgpio does not load ({error}); run: sudo apt install python3-lgpio"
            ) from error
    from edge_palm.hardware.header import HeaderFactory

    return HeaderFactory()


@contextmanager
def _folder_for_lgpio() -> Iterator[None]:
    """Importing lgpio makes a pipe in the current folder, which may be read-only or full."""
    with TemporaryDirectory(dir="/dev/shm") as folder, chdir(folder):
        yield
