"""Render the sample clip and its ground truth, or unpack them as a scene for `qos-bgs evaluate`.

python samples/render.py                  writes street.mp4 and street-truth.npy.xz (needs ffmpeg)
python samples/render.py --cdnet FOLDER   writes FOLDER/input, groundtruth and temporalROI.txt
"""

import argparse
import lzma
import subprocess
from pathlib import Path

import cv2
import numpy as np
from scenery.stage import HEIGHT, WIDTH
from scenery.street import Street

CLIP = Path(__file__).with_name("street.mp4")
TRUTH = CLIP.with_name("street-truth.npy.xz")
FPS, FRAMES, SEED = 25, 350, 0


def render() -> None:
    street = Street(SEED)
    pictures, labels = zip(*(street.frame(index / FPS) for index in range(FRAMES)), strict=True)
    source = f"-f rawvideo -pix_fmt bgr24 -s {WIDTH}x{HEIGHT} -r {FPS} -i -"
    # Tuning for grain keeps some of the sensor noise. One thread makes the file repeatable.
    coding = f"-c:v libx264 -preset slow -tune grain -crf 23 -g {FRAMES} -pix_fmt yuv420p -threads 1"
    command = f"ffmpeg -v error -y {source} {coding} -movflags +faststart".split()
    subprocess.run([*command, CLIP], input=np.stack(pictures).tobytes(), check=True)
    with lzma.open(TRUTH, "wb") as file:
        np.save(file, np.stack(labels))


def unpack(folder: Path) -> None:
    with lzma.open(TRUTH) as file:
        truth = np.load(file)
    clip = cv2.VideoCapture(str(CLIP))
    for number, labels in enumerate(truth, 1):
        for name, image in (
            (f"input/in{number:06d}.png", clip.read()[1]),
            (f"groundtruth/gt{number:06d}.png", labels),
        ):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(cv2.imencode(".png", image)[1])
    (folder / "temporalROI.txt").write_text(f"1 {len(truth)}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cdnet", type=Path, metavar="FOLDER", help="unpack the clip in CDnet's layout")
    if folder := parser.parse_args().cdnet:
        unpack(folder)
    else:
        render()
