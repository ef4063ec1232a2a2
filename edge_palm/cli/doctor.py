"""`edge-palm doctor`."""

import sys
from pathlib import Path

import click

from edge_palm.cli import one_line
from edge_palm.doctor.examination import examine
from edge_palm.doctor.finding import Verdict
from edge_palm.store.location import state_folder

COLOURS = {Verdict.OK: "green", Verdict.FIX: "red", Verdict.SKIPPED: "yellow"}


@click.command()
@click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="The configuration."
)
@click.option(
    "--wait",
    type=click.FloatRange(0, 600),
    default=10,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a palm to check the focus on.",
)
def doctor(config: Path | None, wait: float) -> None:
    """Check the installation, and say how to fix each fault. Exits 1 if there is one.

    It never moves the relay. Focus and switches are checked while the door is stopped.
    """
    healthy = True
    for finding in examine(config, state_folder(), wait, ask=click.echo):
        verdict = click.style(f"{finding.verdict:8}", fg=COLOURS[finding.verdict])
        click.echo(f"{verdict}{finding.part:15}{one_line(finding.text)}")
        healthy &= finding.verdict != Verdict.FIX
    sys.exit(0 if healthy else 1)
