"""Saved models: an uncompressed NumPy archive of plain arrays, and one JSON header. No pickle."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from qos.errors import ModelError, QosError, SettingsError
from qos.files import atomic_writer
from qos.result import WarmupReport
from qos.segmenter.detector import Detector, check_memory, shape_of
from qos.frontend.intake import checked
from qos.settings.keys import KEYS, flatten
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from subtractors import METHODS
from subtractors.lanes.team import Team

FORMAT, VERSION = "qos-bgs model", 1
# Only what segmenting depends on is stored, so a source's password never is.
_SAVED = (
    "method",
    "freeze",
    "scale",
    "seed",
    "warmup.",
    "scene.",
    "regions.",
    "boxes.",
    "input.range",
    "input.fps",
)


class SavedModel(NamedTuple):
    detector: Detector
    frame_size: tuple[int, int]  # height and width of the source
    number: int  # of the latest frame


def write_model(path: Path, saved: SavedModel) -> None:
    detector, settings = saved.detector, saved.detector.settings
    prefixes = (*_SAVED, f"{settings.method}.")
    header = {
        "format": FORMAT,
        "version": VERSION,
        "settings": {key: value for key, value in flatten(settings).items() if key.startswith(prefixes)},
        "frame_shape": [*saved.frame_size, detector.model.shape.channels],
        "number": saved.number,
        "warmup": asdict(detector.report),
    }
    arrays: dict[str, Any] = {"header": np.array(json.dumps(header))}
    for name, part in detector.parts().items():
        arrays |= {f"{name}.{key}": array for key, array in part.state().items()}
    try:
        with atomic_writer(path, sync=True) as file:
            np.savez(file, **arrays)
    except OSError as error:
        raise ModelError(f"cannot save the model to {path}: {error.strerror}") from error


def read_model(path: Path, settings: Settings | None, changes: Mapping[str, Any], team: Team) -> SavedModel:
    """Load a model under the given settings, or else its own, with the changes on top."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = json.loads(archive["header"].item())
            if header["format"] != FORMAT:
                raise ValueError("another format")
            if header["version"] > VERSION:
                raise ModelError(f"{path} was saved by a newer qos-bgs (format {header['version']}); upgrade")
            return _restore(archive, header, _settings_for(path, header["settings"], settings, changes), team)
    except QosError:
        raise
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror or 'it is damaged'}") from error
    except (
        zipfile.BadZipFile,
        KeyError,
        ValueError,
        TypeError,
        EOFError,
        MemoryError,
        RuntimeError,
        SyntaxError,  # this and the next come from NumPy reading an array's damaged header
        TokenError,
    ) as error:
        raise ModelError(f"{path} is damaged, or is not a qos-bgs model") from error


def _settings_for(
    path: Path, stored: dict[str, Any], given: Settings | None, changes: Mapping[str, Any]
) -> Settings:
    try:
        own = with_changes(None, stored)
    except SettingsError as error:
        raise ValueError("invalid settings") from error
    settings = with_changes(given or own, changes)
    wanted, learned_with = (
        flatten(settings),
        {key: stored[key] for key in stored if KEYS[key].effect == "relearn"},
    )
    for key, value in learned_with.items():
        if key.partition(".")[0] in ("method", "scale", *METHODS) and wanted[key] != value:
            raise ModelError(
                f"{path} was learned with {key}={value}, and cannot run with {key}={wanted[key]}"
            )
    return with_changes(settings, learned_with)


def _restore(archive: Any, header: dict[str, Any], settings: Settings, team: Team) -> SavedModel:
    frame = checked(np.broadcast_to(np.uint8(0), header["frame_shape"]))
    shape = Detector.shape_for(settings, frame.shape)
    check_memory(settings, shape)
    detector = Detector(settings, shape, team)
    detector.report = WarmupReport(**header["warmup"])
    if "album.seen" in archive:
        detector.album = Album(shape)
    for name, part in detector.parts().items():
        part.restore({key: archive[f"{name}.{key}"] for key in part.STATE})
    if detector.intake.channels != shape.channels:
        raise ValueError("channels disagree")
    return SavedModel(detector, frame.shape[:2], int(header["number"]))
