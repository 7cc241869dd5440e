"""Saved models: an uncompressed NumPy archive of plain arrays and a JSON header. See docs/model-format.md."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from qos.errors import ModelError, QosError, SettingsError
from qos.files import atomic_writer
from qos.frontend.front_end import follows_scene
from qos.limits import check_size
from qos.result import WarmupReport
from qos.segmenter import model_v1
from qos.segmenter.detector import Detector, check_memory
from qos.settings.keys import KEYS, flatten
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from subtractors import METHODS
from subtractors.base import Shape
from subtractors.lanes.thread_pool import ThreadPool

FORMAT, VERSION = "qos-bgs model", 2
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
_LARGEST = 1e12  # far beyond any learned value or count, and far below an overflow


class Header(BaseModel, defer_build=True):
    format: str
    version: int = Field(ge=1)
    settings: dict[str, Any]
    frame_shape: Shape
    number: int = Field(ge=-_LARGEST, le=_LARGEST)
    time: float | None = None
    warmup: WarmupReport


class SavedModel(NamedTuple):
    detector: Detector
    report: WarmupReport
    number: int  # of the latest frame
    time: float | None


def write_model(path: Path, saved: SavedModel) -> None:
    detector, settings = saved.detector, saved.detector.settings
    prefixes = (*_SAVED, f"{settings.method}.")
    header = Header(
        format=FORMAT,
        version=VERSION,
        settings={key: value for key, value in flatten(settings).items() if key.startswith(prefixes)},
        frame_shape=detector.shape,
        number=int(saved.number),
        time=saved.time,
        warmup=saved.report,
    )
    arrays: dict[str, Any] = {"header": np.array(json.dumps(header.model_dump())), **detector.state()}
    try:
        with atomic_writer(path, sync=True) as file:
            np.savez(file, **arrays)
    except OSError as error:
        raise ModelError(f"cannot save the model to {path}: {error.strerror}") from error


def read_model(
    path: Path, settings: Settings | None, changes: Mapping[str, Any], thread_pool: ThreadPool
) -> SavedModel:
    """Load a model under the given settings, or else its own, with the changes on top."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = _header_of(archive, path)
            own = _own_settings(header)
            wanted = with_changes(settings or own, changes)
            wanted = _fitted(path, own, wanted)
            detector = _restore(archive, header, own, wanted, thread_pool)
            return SavedModel(detector, header.warmup, header.number, header.time)
    except QosError:
        raise
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror or 'it is damaged'}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        ValueError,
        TypeError,
        EOFError,
        MemoryError,
        RuntimeError,
        AttributeError,  # an entry that is no array
        SyntaxError,  # this and the next come from NumPy reading an array's damaged header
        TokenError,
    ) as error:
        raise ModelError(f"{path} is damaged, or is not a qos-bgs model") from error


def _header_of(archive: Mapping[str, np.ndarray], path: Path) -> Header:
    fields = json.loads(archive["header"].item())
    if fields["format"] != FORMAT:
        raise ValueError("another format")
    if fields["version"] > VERSION:
        raise ModelError(f"{path} was saved by a newer qos-bgs (format {fields['version']}); upgrade")
    header = Header.model_validate(fields)
    if isinstance(method := header.settings["method"], str) and method not in METHODS:
        raise ModelError(f"{path} was learned by the method {method[:40]}, which is not installed")
    return header


def _own_settings(header: Header) -> Settings:
    stored = model_v1.consistent(header.settings) if header.version == 1 else header.settings
    try:
        return with_changes(None, stored)
    except SettingsError as error:
        raise ValueError("invalid settings") from error


def _fitted(path: Path, own: Settings, wanted: Settings) -> Settings:
    """Refuse only the settings that shape the stored state.

    Those of the method follow the model if they are left at their defaults, which a release may change.
    """
    of_method = [key for key in KEYS if key.startswith(f"{own.method}.") and KEYS[key].effect == "relearn"]
    learned_with, running_with, defaults = flatten(own), flatten(wanted), flatten(with_changes(None, {}))
    inherited = {key: learned_with[key] for key in of_method if running_with[key] == defaults[key]}
    for key in ("method", "scale", *of_method):
        if key not in inherited and learned_with[key] != running_with[key]:
            raise ModelError(
                f"{path} was learned with {key}={learned_with[key]}, "
                f"and cannot run with {key}={running_with[key]}"
            )
    return with_changes(wanted, inherited)


def _restore(
    archive: Mapping[str, np.ndarray],
    header: Header,
    own: Settings,
    wanted: Settings,
    thread_pool: ThreadPool,
) -> Detector:
    shape = header.frame_shape
    if min(shape) < 1 or shape.channels not in (1, 3):
        raise ValueError("no such frame")
    check_size("the model's frame", shape.width, shape.height)
    check_memory(wanted, shape)
    detector = Detector(wanted, shape, thread_pool)
    detector.report = header.warmup
    with np.errstate(all="ignore"):  # what is derived from a damaged state is thrown away below
        if header.version == 1:
            model_v1.restore(detector, archive)
        else:
            detector.restore(archive)
    _check_values(detector.state())
    if detector.front.follows and not follows_scene(own):  # its picture of the scene was not kept up
        detector.front.start(detector.model.background())
    return detector


def _check_values(state: Mapping[str, np.ndarray]) -> None:
    """The archive's checksums catch damage; this catches a file that another program has rewritten."""
    for name, array in state.items():
        if array.itemsize > 2 and not (abs(array) < _LARGEST).all():
            raise ValueError(f"{name} is out of range")
        if name.endswith("seconds") and array < 0:
            raise ValueError(f"{name} is negative")
