"""Write the files that pin the stored formats. Run it with release 0.1.0 on the path, and never again after.

python tests/released/write.py FOLDER
"""

import lzma
import os
import sys
from pathlib import Path

import cv2
import numpy as np

import qos
from qos.settings.template import default_yaml
from tests.released.scenes import LEARNED, MODELS, frames


def write_models():
    masks = {}
    for name, (variant, keys) in MODELS.items():
        segmenter, film = qos.Segmenter(**keys), frames(variant)
        for frame in film[:LEARNED]:
            segmenter.apply(frame)
        path = Path(f"{name}.npz")
        segmenter.save(path)
        Path(f"{path}.xz").write_bytes(lzma.compress(path.read_bytes()))
        path.unlink()
        masks[name] = [segmenter.apply(frame) for frame in film[LEARNED:]]
    return masks


def write_recordings():
    Path("stills").mkdir()
    stills = [Path(f"stills/{index:02d}.png") for index in range(24)]
    for path, frame in zip(stills, frames("colour")[-24 - 12 :], strict=False):
        cv2.imwrite(str(path), frame)
    for output in ({"path": "folder"}, {"path": "video.mkv", "segment_seconds": 1}):
        masks = [result.mask for result in qos.segment("stills", output=output, input={"fps": 15})]
    for path in stills:
        path.unlink()
    Path("stills").rmdir()
    return {"recorded": masks}


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    Path("config.yaml").write_text(default_yaml(), "utf-8")
    np.savez_compressed("masks.npz", **write_models(), **write_recordings())
