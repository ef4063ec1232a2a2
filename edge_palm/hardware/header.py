"""The Pi's 40-pin header through lgpio, mended where gpiozero's own driver is unsafe for a lock."""

from contextlib import suppress
from pathlib import Path

import lgpio
from gpiozero import PinInfo
from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin
from gpiozero.pins.local import LocalPiFactory

from edge_palm.hardware.pins import PinError

DEVICES = Path("/dev")
CHIP_LABELS = {"pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835"}  # Pi 5, Pi 4, older
PI_4_REVISION = 0xC03114


class HeaderPin(LGPIOPin):
    def __init__(self, factory: "HeaderFactory", info: PinInfo) -> None:
        self._resting_level: bool | None = None
        try:
            super().__init__(factory, info)
        except lgpio.error as error:
            raise PinError(
                f"{info.name} cannot be claimed ({error.value}); "
                "stop the program or the overlay that uses it"
            ) from error

    def output_with_state(self, state: bool) -> None:
        """Claim the pin at its level: gpiozero would drive it low first, and so pulse a relay.

        The pull keeps that level if the kernel takes the pin back from a killed process.
        """
        pull = lgpio.SET_PULL_UP if state else lgpio.SET_PULL_DOWN
        lgpio.gpio_claim_output(self.factory._handle, self._number, int(state), pull)
        self._resting_level = state

    def close(self) -> None:
        """Leave an output as it was claimed: gpiozero would let it float."""
        if self._resting_level is None:
            super().close()
        else:
            self.state = self._resting_level


class HeaderFactory(LGPIOFactory):
    def __init__(self) -> None:
        LocalPiFactory.__init__(self)  # LGPIOFactory's own guesses the chip's number
        self._handle = None
        self._chip, self._handle = _open_header_chip()
        self.pin_class = HeaderPin

    def holder(self, pin: int) -> str | None:
        """Who has claimed the pin, if anyone. Asking does not touch it."""
        _, _, flags, _, user = lgpio.gpio_get_line_info(self._handle, pin)
        return (user or "the kernel") if flags & HeaderPin.GPIO_IS_KERNEL else None

    def _get_revision(self) -> int:
        """Every board has the same header, so one that is newer than gpiozero works too."""
        return PI_4_REVISION


def _open_header_chip() -> tuple[int, int]:
    """The chip's number and handle. Kernels renumber the chips, but keep their labels."""
    for device in sorted(DEVICES.glob("gpiochip[0-9]*")):
        number = int(device.name.removeprefix("gpiochip"))
        with suppress(lgpio.error):
            handle = lgpio.gpiochip_open(number)
            *_, label = lgpio.gpio_get_chip_info(handle)
            if label in CHIP_LABELS:
                return number, handle
            lgpio.gpiochip_close(handle)
    raise PinError(
        "the Raspberry Pi's pins cannot be opened; on a Pi, join the group gpio, "
        'and elsewhere set gpio.backend = "mock"'
    )
