"""Put every kernel in numba's cache, by using every method and warm-up mode on gray and colour."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from qos import Segmenter
from subtractors import OWN_METHODS
from tests.scenes import crossing


def use(method):
    colour = crossing(40, start=20)
    for mode in ("robust", "paper", "none"):
        for frames in (colour, [frame[..., 0] for frame in colour]):
            segmenter = Segmenter(method=method, warmup={"mode": mode, "max_frames": 10})
            segmenter.prepare()
            for frame in frames:
                segmenter.process(frame)


if __name__ == "__main__":
    use(OWN_METHODS[0])  # and with it what all share
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(use, OWN_METHODS[1:]))
