"""`qos-bgs compile`."""

import time

import click

from subtractors import METHODS
lazy from qos.segmenter.segmenter import Segmenter
lazy from qos.warmup.modes import MODES


@click.command()
@click.argument("methods", nargs=-1, metavar="[METHOD]...", type=click.Choice(METHODS))
def command(methods: tuple[str, ...]) -> None:
    """Compile every method, or those named, for this machine. Later runs then start at once."""
    for method in methods or METHODS:
        click.echo(f"{method}: ", nl=False)
        started = time.monotonic()
        for mode in MODES:
            Segmenter(method=method, warmup={"mode": mode}).prepare()
        click.echo(f"ready after {time.monotonic() - started:.0f} s")
