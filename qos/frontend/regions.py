"""Include and exclude polygons as a mask."""

import cv2
import numpy as np

from qos.settings.segmenting import RegionSettings


def region_mask(regions: RegionSettings, height: int, width: int) -> np.ndarray:
    """255 where to look."""
    mask = np.full((height, width), 0 if regions.include else 255, np.uint8)
    for polygons, value in ((regions.include, 255), (regions.exclude, 0)):
        for polygon in polygons:  # one at a time: drawn together, their overlaps would cancel
            cv2.fillPoly(mask, [np.rint(polygon).astype(np.int32)], value)
    return mask
