"""`qos-bgs [run]`."""

import logging
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from qos.cli.interrupts import interrupts
from qos.cli.messages import report
from qos.cli.options import key_and_values, overrides, seconds, settings_from, settings_options
from qos.errors import SettingsError
lazy from qos.commands import Action
lazy from qos.pipeline.lineup import Variants
lazy from qos.pipeline.runner import Runner
lazy from qos.settings.load import DEFAULT_FILE, find_config, parse_assignments
lazy from qos.settings.output import output_key
lazy from qos.settings.schema import Settings
lazy from qos.settings.watch import SettingsWatcher
lazy from qos.views.choose import open_view
lazy from qos.views.display import window_obstacle

log = logging.getLogger(__name__)
_LAST_WORD_SECONDS = 0.5
_WHAT_NEXT = """
Nothing was shown or saved. Try the same command with one of these:
  --view web --set input.loop=true   watch and tune in a browser
  -o seen.mp4                        a video with what was found marked
  -o masks                           a folder of masks"""
_OTHER_COMMANDS = """\b
Other commands, each with its own --help:
  qos-bgs scan PATH...      Find the motion in many videos, and write a report.
  qos-bgs evaluate FOLDER   Score labelled scenes in CDnet's layout.
  qos-bgs inspect SOURCE    Draw why the warm-up decided as it did.
  qos-bgs config            Print every setting as commented YAML.
  qos-bgs compile           Compile every method now, so that none keeps you waiting."""


@click.command(epilog=_OTHER_COMMANDS, options_metavar="[run] [OPTIONS]")
@click.argument("source", required=False)
@settings_options
@click.option(
    "-o",
    "--output",
    "outputs",
    metavar="OUT",
    multiple=True,
    help="Record masks to a folder of PNGs or a lossless .mkv, the annotated view to a .mp4, "
    "or the objects to a .csv. {start} in the name becomes the start time.",
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier recording of that name.")
@click.option(
    "--view",
    metavar="auto|window|web|none",
    help="auto: a window if one can open, else a browser page for a live source, a progress bar for a file.",
)
@click.option(
    "--compare",
    metavar="KEY=A,B,…",
    help="Show the same frames with each value, side by side, such as warmup.mode=none,paper,robust.",
)
@click.option("--max-frames", metavar="N", type=click.IntRange(min=1), help="Stop after N frames.")
@click.option(
    "--from", "start", type=seconds, metavar="TIME", help="Begin here in a file: 90, 1:30 or 0:01:30.5."
)
@click.option("--to", "end", type=seconds, metavar="TIME", help="Stop here.")
@click.option("--load-model", metavar="FILE", help="Start from a saved model instead of a warm-up.")
@click.option("--save-model", metavar="FILE", help="Save the model on exit.")
@click.version_option(package_name="qos-bgs", message="qos-bgs %(version)s")
def command(
    source: str | None,
    config_path: Path | None,
    methods: tuple[str, ...],
    assignments: tuple[str, ...],
    outputs: tuple[str, ...],
    overwrite: bool,
    view: str | None,
    compare: str | None,
    max_frames: int | None,
    start: float | None,
    end: float | None,
    load_model: str | None,
    save_model: str | None,
) -> None:
    """Separate what moves from the background.

    SOURCE is a camera index or device, an RTSP or HTTP URL, a video file, or a folder, glob or %06d pattern
    of images. With none given or configured, the bundled sample plays.
    """
    flags = {
        "source": source,
        "output.overwrite": overwrite or None,
        "view.kind": view,
        "input.start": start,
        "input.end": end,
        "model.load": load_model,
        "model.save": save_model,
    }
    given = overrides(methods, assignments, flags | _output_keys(outputs))
    variants = None if compare is None else _variants(compare)
    _run(settings_from(config_path, given), config_path, given, max_frames, variants)


def _variants(text: str) -> Variants:
    key, values = key_and_values("--compare", text)
    return Variants(key, {value: parse_assignments([f"{key}={value}"])[key] for value in values})


def _output_keys(outputs: tuple[str, ...]) -> dict[str, str]:
    keys = {output_key(name): name for name in outputs}
    if len(keys) < len(outputs):
        raise SettingsError("-o can be given once for the masks, once for a .mp4 and once for a .csv.")
    return keys


def _run(
    settings: Settings,
    config_path: Path | None,
    flags: Mapping[str, Any],
    max_frames: int | None,
    variants: Variants | None,
) -> None:
    if settings.view.kind in ("auto", "window"):
        window_obstacle()  # its probe takes about as long as the lazy imports below, so they overlap

    config_path = find_config(config_path)
    followed = config_path or DEFAULT_FILE  # the page's Save or an editor may create it
    runner = Runner(settings, max_frames=max_frames, settings_file=followed, variants=variants)

    def summarise() -> None:
        with suppress(OSError):  # the work is done, whether or not anyone still reads this
            click.echo(runner.summary())

    def wrap_up() -> int:
        try:
            if runner.finish("stopped"):
                summarise()
            else:  # the run has ended by itself, so leave it the last word
                time.sleep(_LAST_WORD_SECONDS)
        except Exception as error:
            return report(error)
        return 0

    def work() -> None:
        for _ in runner.results(view):
            pass

    interrupts.handle(lambda: runner.send(Action.QUIT), wrap_up)
    try:
        with (
            SettingsWatcher(followed, runner.send, flags),
            closing(open_view(settings, runner.source, runner.send, config_path, bool(variants))) as view,
        ):
            view.run(work)
    except Exception:
        runner.abandon()
        if runner.frames_done:
            summarise()
        raise
    summarise()
    if settings.view.kind == "auto" and not view.plays_in_real_time and not runner.written():
        log.info(_WHAT_NEXT)
