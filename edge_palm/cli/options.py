"""What several commands share."""

import os
from pathlib import Path

import click

from edge_palm.config import load_config

config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    callback=lambda context, option, path: load_config(path),
    help="The configuration. Default: EDGE_PALM_CONFIG, or the installed one.",
)


def actor() -> str:
    """Who is at the keyboard, for the event log."""
    name = os.environ.get("SUDO_USER") or os.environ.get("USER")
    return f"cli:{name or os.getuid()}"
