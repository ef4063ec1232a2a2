"""`edge-palm run`."""

import signal

import click

from edge_palm.cli.options import config_option
from edge_palm.config import Config
from edge_palm.service.daemon.process import Daemon
from edge_palm.service.logs import logging_to_stderr
from edge_palm.store.location import state_folder


@click.command()
@config_option
def run(config: Config) -> None:
    """Run the door until it is told to stop, or until a replay is over."""
    daemon = Daemon(config, state_folder())
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: daemon.stop())
    with logging_to_stderr(), daemon:
        daemon.wait()
