"""`qos-bgs inspect`."""

import re
from collections.abc import Sequence
from pathlib import Path

import click

from qos.cli.options import chosen_settings, settings_options
lazy from qos.extras import require
lazy from qos.inspection.figure import save_figure, summary
lazy from qos.inspection.observe import observe
lazy from qos.protected import Protected
lazy from qos.settings.load import find_config
lazy from qos.sources.opening import open_source

FORMATS = (".png", ".svg", ".pdf", ".jpg")


def _points(_context: click.Context, _option: click.Parameter, texts: Sequence[str]) -> list[tuple[int, int]]:
    matches = [re.fullmatch(r"[ (\[]*([0-9]{1,6}) *, *([0-9]{1,6})[ )\]]*", text) for text in texts]
    if not all(matches):
        raise click.BadParameter("write X,Y in source pixels from the top left, such as 160,120.")
    return [(int(match[1]), int(match[2])) for match in matches if match]


def _figure_path(_context: click.Context, _option: click.Parameter, path: Path) -> Path:
    if path.suffix.lower() not in FORMATS:
        raise click.BadParameter(f"the name must end in one of {', '.join(FORMATS)}.")
    if not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}.")
    return path


@click.command()
@click.argument("source", required=False)
@settings_options
@click.option(
    "--pixel",
    "pixels",
    metavar="X,Y",
    multiple=True,
    callback=_points,
    help="A pixel to follow; may be repeated. Default: a quiet, a typical and a busy one.",
)
@click.option(
    "-o",
    "--output",
    metavar="FIGURE",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_figure_path,
    help=f"The file to write: {', '.join(FORMATS)}.",
)
def command(
    source: str | None,
    config_path: Path | None,
    methods: Sequence[str],
    assignments: Sequence[str],
    pixels: list[tuple[int, int]],
    output: Path,
) -> None:
    """Draw why the warm-up decided as it did on SOURCE."""
    settings = chosen_settings(config_path, methods, assignments, {"source": source})

    Protected(open_source(settings.source, settings.input), find_config(config_path)).check(output)
    require("matplotlib", "plot")

    inspection = observe(settings.source, settings, pixels)
    save_figure(inspection, output)
    click.echo(f"{summary(inspection)}.\nWrote {output}")
