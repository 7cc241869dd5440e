"""Labelled scenes in CDnet's layout: input/, groundtruth/ and temporalROI.txt."""

import logging
import os
import re
from pathlib import Path

import cv2
import numpy as np

from qos.errors import QosError
from qos.evaluation.footage import Footage, Picture
from qos.evaluation.measures import LABELS, Truth

log = logging.getLogger(__name__)

_VIDEO_SUFFIXES = {".avi", ".mkv", ".mov", ".mp4", ".mpg", ".ts", ".webm"}
_STRAY_SHARE = 0.01  # a few unlabelled pixels are slips of the brush; more is another convention


class Scene:
    def __init__(self, folder: Path, root: Path) -> None:
        self.folder = folder
        self.relative = folder.relative_to(root)
        whole = Path(os.path.abspath(folder))  # noqa: PTH100 (resolving a symlink would rename the scene)
        self.name = whole.name
        self.category = self.relative.parent.as_posix() if len(self.relative.parts) > 1 else whole.parent.name
        self.labels = Footage(folder / "groundtruth")
        self.scored = self._scored_numbers()
        self._warned = False

    def _scored_numbers(self) -> range | list[int]:
        path = self.folder / "temporalROI.txt"
        if not path.exists():
            return self.labels.numbers
        text = path.read_text("utf-8-sig", errors="replace")
        found = re.fullmatch(r"\s*([0-9]{1,7})[\s,;-]+([0-9]{1,7})\s*", text)
        if not found or int(found[1]) > int(found[2]):
            raise QosError(f"{path} must hold the first and last scored frame as UTF-8 text, like `470 1700`")
        return range(int(found[1]), int(found[2]) + 1)

    def footage(self) -> Footage:
        """The folder input/, or else the one video beside the ground truth."""
        if (self.folder / "input").is_dir():
            return Footage(self.folder / "input")
        videos = [p for p in self.folder.glob("[!.]*") if p.suffix.lower() in _VIDEO_SUFFIXES]
        if len(videos) != 1:
            raise QosError(f"{self.folder} needs a folder input/ or one video; it has {len(videos)} videos")
        return Footage(videos[0])

    def truth(self, picture: Picture, image: np.ndarray) -> Truth:
        """The labels for a frame or mask, which must be of its size."""
        file = self.labels.picture(picture.number)
        labels = as_gray(file.read())
        if labels.shape != image.shape[:2]:
            raise QosError(f"{file.path} is {_size(labels)}, but {picture.path} is {_size(image)}")
        if labels.dtype != np.uint8:
            raise QosError(f"{file.path} has 16 bits; ground truth must have 8")
        truth = Truth(labels)
        if truth.strays:
            example = np.setdiff1d(labels, LABELS)[0]
            problem = (
                f"{file.path} has {truth.strays} pixels, such as {example}, outside CDnet's labels {LABELS}"
            )
            if truth.strays > _STRAY_SHARE * labels.size or (example == 1 and labels.max() == 1):
                raise QosError(problem)
            if not self._warned:
                self._warned = True
                log.warning("%s. Such pixels are not scored.", problem)
        return truth


def as_gray(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image


def _size(image: np.ndarray) -> str:
    return f"{image.shape[1]}x{image.shape[0]}"


def find_scenes(root: str | os.PathLike[str]) -> list[Scene]:
    """The folder itself if it is a scene, else every scene below it."""
    root = Path(root)
    if not root.is_dir():
        raise QosError(f"{root} is not a folder")
    scenes, visited = [], set()
    for folder, folders, files in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            folders.clear()
        elif {"groundtruth", "input", "temporalROI.txt"} & {*folders, *files}:
            scenes.append(Scene(Path(folder), root))
            folders.clear()
        visited.add(real)
        folders[:] = sorted((name for name in folders if not name.startswith((".", "__"))), key=str.casefold)
    if not scenes:
        raise QosError(f"found no scene in {root}: a scene is a folder with input/ and groundtruth/")
    return scenes
