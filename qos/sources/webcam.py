"""Webcams, as the worker reads them through OpenCV."""

import sys
import time

import cv2

from qos.sources.job import Job
from qos.sources.reports import Damage, Pause, Picture, Properties, Reports
from qos.sources.stills import decode_image

_EXTRA_TIME_TO_OPEN = 30.0  # Windows can take over 10 s
_COMMON_SHAPES = (16 / 9, 4 / 3)
_DEEP_GRAY = ("Y16", "Y12")  # converted to 8 bits, a thermal scene is nearly flat


def read_webcam(job: Job) -> Reports:
    yield Pause(_EXTRA_TIME_TO_OPEN)
    camera = cv2.VideoCapture(job.target, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
    if not camera.isOpened():
        return
    # The format comes first, because it decides which sizes and rates there are.
    if job.format:
        camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*job.format.upper().ljust(4)))
    _ask_for_size(camera, job.width, job.height)
    if job.fps:
        camera.set(cv2.CAP_PROP_FPS, job.fps)
    code = _format(camera)
    # OpenCV's V4L2 back end hands out the previous frame again when a JPEG is broken.
    is_jpeg = code == "MJPG" and sys.platform == "linux"
    if is_jpeg or code in _DEEP_GRAY:
        camera.set(cv2.CAP_PROP_CONVERT_RGB, 0)
    fps = camera.get(cv2.CAP_PROP_FPS)
    yield Properties(*_size(camera), fps if fps > 0 else None, format=code)
    yield Pause(_EXTRA_TIME_TO_OPEN)  # the sensor starts only with the first read
    began, is_damaged = time.monotonic(), False
    while camera.grab():
        captured = time.monotonic()
        delivered = camera.retrieve()[1]
        image = decode_image(delivered) if is_jpeg else delivered
        if image is not None:
            yield Picture(image, captured - began, captured)
        elif not is_damaged:
            yield Damage()
        is_damaged = image is None


def _ask_for_size(camera: cv2.VideoCapture, width: int | None, height: int | None) -> None:
    """V4L2 ignores one side without the other, so a missing side is tried in each likely shape."""
    if not (width or height):
        return
    across, down = _size(camera)
    for shape in (max(across, 1) / max(down, 1), *_COMMON_SHAPES):
        camera.set(cv2.CAP_PROP_FRAME_WIDTH, width or round((height or 0) * shape))
        camera.set(cv2.CAP_PROP_FRAME_HEIGHT, height or round((width or 0) / shape))
        across, down = _size(camera)
        if (width and height) or across == width or down == height:
            return


def _size(camera: cv2.VideoCapture) -> tuple[int, int]:
    return int(camera.get(cv2.CAP_PROP_FRAME_WIDTH)), int(camera.get(cv2.CAP_PROP_FRAME_HEIGHT))


def _format(camera: cv2.VideoCapture) -> str:
    """Empty where the back end has no FourCC to give."""
    code = (int(camera.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF).to_bytes(4, "little").strip()
    return code.decode() if code.isalnum() else ""
