"""The largest frame that is decoded or segmented."""

from qos.errors import FrameError

MAX_WIDTH, MAX_HEIGHT = 8192, 4320


def check_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_WIDTH or width * height > MAX_WIDTH * MAX_HEIGHT:
        raise FrameError(
            f"{name}: {width}×{height} is over the limit of 8K ({MAX_WIDTH}×{MAX_HEIGHT}). "
            "Shrink it to that first; the setting `scale` then makes processing lighter still"
        )
