"""`qos-bgs evaluate`."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import click

from qos.cli.options import chosen_settings, key_and_values, settings_options
lazy from qos.evaluation.best import check_file, save_best
lazy from qos.evaluation.evaluate import evaluate, evaluate_masks
lazy from qos.evaluation.report import as_json, as_tables
lazy from qos.settings.load import parse_assignments, with_changes
lazy from qos.settings.schema import Settings

MAX_CONFIGURATIONS = 1000


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@settings_options
@click.option(
    "--vary",
    "variations",
    metavar="KEY=A,B",
    multiple=True,
    help="Compare values of a setting, such as warmup.mode=none,paper.",
)
@click.option("--start", type=click.IntRange(min=1), metavar="N", help="Begin at this frame.")
@click.option("--max-frames", type=click.IntRange(min=1), metavar="N", help="Stop after this many frames.")
@click.option(
    "--after-warmup", is_flag=True, help="Do not look ahead, and score only the frames after the warm-up."
)
@click.option(
    "--masks",
    metavar="PATH",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Score these recorded masks: a folder, a video, or a tree like FOLDER's.",
)
@click.option(
    "--write-best",
    metavar="FILE",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the settings with the highest F to this YAML file. Its comments and other sections stay.",
)
@click.option("--json", "wants_json", is_flag=True, help="Print JSON instead of tables.")
def command(
    folder: Path,
    config_path: Sequence[Path],
    methods: Sequence[str],
    assignments: Sequence[str],
    variations: Sequence[str],
    start: int | None,
    max_frames: int | None,
    after_warmup: bool,
    masks: Sequence[Path],
    write_best: Path | None,
    wants_json: bool,
) -> None:
    """Score one labelled scene, or a tree of them, in CDnet's layout.

    Repeat -c, -m or --vary to compare every combination. They are ranked by F.
    """
    segments = not masks or any((config_path, methods, assignments, variations, after_warmup))
    configurations = _configurations(config_path, methods, assignments, variations) if segments else {}

    if write_best:
        check_file(write_best, configurations)
    results = [evaluate_masks(folder, path, start=start, max_frames=max_frames) for path in masks]
    if configurations:
        results += evaluate(
            folder, configurations, start=start, max_frames=max_frames, after_warmup=after_warmup
        )
    click.echo(as_json(results) if wants_json else as_tables(results))
    if write_best:
        save_best(write_best, results, configurations)


# Only this command takes several settings files.
next(option for option in command.params if option.name == "config_path").multiple = True


def _configurations(
    paths: Sequence[Path | None],
    methods: Sequence[str],
    assignments: Sequence[str],
    variations: Sequence[str],
) -> dict[str, Settings]:
    axes: dict[str, list[str]] = {}
    for variation in [*(f"method={method}" for method in methods), *variations]:
        key, listed = key_and_values("--vary", variation)
        axes.setdefault(key, []).extend(listed)

    configurations: dict[str, Settings] = {}
    for path in paths or [None]:
        base = chosen_settings(path, (), assignments)
        for count, values in enumerate(product(*axes.values())):
            if count >= MAX_CONFIGURATIONS:
                raise click.UsageError(f"That is over the limit of {MAX_CONFIGURATIONS} combinations.")
            chosen = [f"{key}={value}" for key, value in zip(axes, values, strict=True)]
            settings = with_changes(base, parse_assignments(chosen))
            words = [settings.method, *(word for word in chosen if not word.startswith("method="))]
            configurations[" ".join([*words, f"({path})"] if len(paths) > 1 else words)] = settings
    return configurations
