"""Finding and decoding image files."""

import glob
import io
import os
import re
from collections.abc import Iterable
from pathlib import Path

import cv2
import imagesize  # type: ignore[import-untyped]
import numpy as np

from qos.errors import FrameError, QosError
from qos.limits import check_size
from qos.sources.folders import natural_order

TIFF_SUFFIXES = {".tif", ".tiff"}
IMAGE_SUFFIXES = TIFF_SUFFIXES | {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp", ".avif", ".jp2"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
}
# Unlike IMREAD_UNCHANGED, these obey the EXIF orientation and drop alpha.
READ_FLAGS = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
_COUNTER = re.compile(r"%(\d*)d")


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """(H, W) gray or (H, W, 3) BGR, uint8 or uint16. QosError if it cannot be read whole."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise QosError(f"cannot read {path}: {error.strerror}") from None
    check_declared_size(str(path), io.BytesIO(data))
    image = decode_image(np.frombuffer(data, np.uint8))
    if image is None:
        raise QosError(f"{path} is damaged, or is not an image")
    return as_frame(str(path), image)


def decode_image(data: np.ndarray) -> np.ndarray | None:
    try:
        return cv2.imdecode(data, READ_FLAGS)
    except cv2.error:
        return None


def check_declared_size(name: str, file: io.BytesIO | Path) -> None:
    """Refuse a huge image by its header, since a small file can unpack to gigabytes."""
    check_size(name, *imagesize.get(file, exif_rotation=False))


def as_frame(name: str, image: np.ndarray) -> np.ndarray:
    if image.dtype == np.int16:
        return image.view(np.uint16) ^ np.uint16(0x8000)
    if image.dtype not in (np.uint8, np.uint16):
        raise FrameError(f"{name} holds {image.dtype} values: convert it to 8 or 16 bits")
    return image


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    """The folder's images in natural order, without hidden and other files."""
    try:
        with os.scandir(folder) as entries:
            return _images_among(entry.path for entry in entries if not entry.is_dir())
    except OSError as error:
        raise QosError(f"cannot read {folder}: {error.strerror}") from None


def is_pattern(path: Path) -> bool:
    return bool(_COUNTER.search(path.name) or re.search(r"[*?]|\[.+\]", str(path)))


def match_images(pattern: Path) -> list[Path]:
    """The images that a glob or a name with a `%06d` counter stands for, in natural order."""
    if counter := _COUNTER.search(pattern.name):
        before, after = (re.escape(part.replace("%%", "%")) for part in pattern.name.split(counter[0], 1))
        name = re.compile(rf"{before}\d{{{int(counter[1] or 1)},}}{after}", re.IGNORECASE)
        images = list_images(pattern.parent) if pattern.parent.is_dir() else []
        return [path for path in images if name.fullmatch(path.name)]
    # A folder that exists is meant as it is, even with brackets in its name.
    root = next(parent for parent in pattern.absolute().parents if parent.is_dir())
    rest = pattern.absolute().relative_to(root)
    suffix = rest.suffix if rest.suffix[1:].isalnum() else ""
    any_case = "".join(f"[{letter.lower()}{letter.upper()}]" for letter in suffix)
    found = glob.iglob(str(rest).removesuffix(suffix) + any_case, root_dir=root, recursive=True)  # noqa: PTH207
    return _images_among(str(root / name) for name in found)


def _images_among(names: Iterable[str]) -> list[Path]:
    paths = (Path(name) for name in sorted(names, key=natural_order))
    return [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")]
