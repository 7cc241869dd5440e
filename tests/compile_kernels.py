"""Put every kernel in numba's cache, by using every method and warm-up mode on gray and colour."""

from itertools import product

from qos import Segmenter
from subtractors import OWN_METHODS
from tests.scenes import crossing

if __name__ == "__main__":
    colour = crossing(40, start=20)
    for method, mode in product(OWN_METHODS, ("robust", "paper", "none")):
        for frames in (colour, [frame[..., 0] for frame in colour]):
            segmenter = Segmenter(method=method, warmup={"mode": mode, "max_frames": 10})
            segmenter.prepare()
            for frame in frames:
                segmenter.process(frame)
