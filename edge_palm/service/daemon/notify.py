"""Tell systemd that the daemon is ready and still alive."""

import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    """Never blocks. Does nothing when systemd did not start this process."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            abstract = "\0" + address[1:] if address.startswith("@") else address
            channel.sendto(message.encode(), socket.MSG_DONTWAIT, abstract)
