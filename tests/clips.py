"""Video files and folders of stills for tests."""

import subprocess

import cv2
import numpy as np

from tests.programs import require

LOSSLESS = ("-c:v", "ffv1")
H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p", "-g", "25")
_BITS = 10


def ffmpeg(*arguments, data=None):
    """Run ffmpeg and return what it wrote to stdout."""
    command = [require("ffmpeg"), "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=data or b"", stdout=subprocess.PIPE, check=True).stdout


def write_clip(path, frames, *options, fps=25):
    """Encode BGR, gray or 16-bit gray frames. Without ffmpeg options: lossless in .mkv, else H.264."""
    frames = np.stack(list(frames))
    layout = "bgr24" if frames.ndim == 4 else "gray16le" if frames.dtype == np.uint16 else "gray"
    raw = ("-f", "rawvideo", "-pix_fmt", layout, "-s", f"{frames.shape[2]}x{frames.shape[1]}", "-r", fps)
    options = options or (LOSSLESS if path.suffix == ".mkv" else H264)
    ffmpeg(*raw, "-i", "-", *options, path, data=frames.tobytes())
    return path


def write_stills(folder, frames, name="{:06d}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, 1):
        path = folder / name.format(number)
        path.write_bytes(cv2.imencode(path.suffix, frame)[1])
    return folder


def numbered(count, width=160, height=120):
    """Frames whose top rows spell their index in binary, which survives lossy coding."""
    for index in range(count):
        frame = np.full((height, width, 3), 128, np.uint8)
        frame[:16] = 255 * (index >> (np.arange(width) * _BITS // width) & 1)[:, None]
        yield frame


def index_of(frame):
    columns = (2 * np.arange(_BITS) + 1) * frame.shape[1] // (2 * _BITS)
    return int((frame[8, columns, 0] > 127) @ (1 << np.arange(_BITS)))
