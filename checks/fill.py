"""Fill a new store with filler people and events, for timing.

python -m checks.fill FOLDER --people 10000 --events 1000000
"""

from pathlib import Path

import click

from edge_palm_tools.bench.filler import fill


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--people", default=10_000)
@click.option("--events", default=1_000_000)
@click.option("--samples/--no-samples", default=True, help="Without them it is far smaller.")
def main(folder: Path, people: int, events: int, samples: bool) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise click.UsageError(f"{folder} is not empty")
    fill(folder, people, events, samples)


if __name__ == "__main__":
    main()
