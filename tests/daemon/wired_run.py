"""`edge-palm` with probes on its mock pins, for tests in another process.

Each level of the relay's pin is printed, and SIGUSR1 presses or lets go of the exit button.
"""

import os
import signal

from gpiozero.pins.mock import MockPin

from edge_palm.cli import main

RELAY, EXIT_BUTTON = 17, 5


def attach_probes():
    pins, change_state = {}, MockPin._change_state

    def traced(pin, value):
        pins[pin.info.name] = pin
        changed = change_state(pin, value)
        if changed and pin.info.name == f"GPIO{RELAY}":
            os.write(1, b"1" if value else b"0")
        return changed

    def move_button(*_):
        button = pins[f"GPIO{EXIT_BUTTON}"]
        (button.drive_low if button.state else button.drive_high)()

    MockPin._change_state = traced
    signal.signal(signal.SIGUSR1, move_button)


if __name__ == "__main__":
    attach_probes()
    main()
