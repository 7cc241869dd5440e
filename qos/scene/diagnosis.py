"""The closer look at a suspected change: it compares two small gray pictures."""

import cv2
import numpy as np

SIZE = (160, 120)


def thumbnail(frame: np.ndarray) -> np.ndarray:
    if frame.shape[1] > 4 * SIZE[0]:  # averaging a whole large frame would take milliseconds
        frame = cv2.resize(frame, (4 * SIZE[0], 4 * SIZE[1]), interpolation=cv2.INTER_NEAREST)
    gray = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if frame.ndim == 3 else frame
    return cv2.resize(gray, SIZE, interpolation=cv2.INTER_AREA)


def _lined_up(old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, float]:
    """The old picture moved onto the new one, and by how far."""
    (dx, dy), _ = cv2.phaseCorrelate(old.copy(), new.copy(), cv2.createHanningWindow(SIZE, cv2.CV_32F))
    move = np.array([[1, 0, dx], [0, 1, dy]])
    moved = cv2.warpAffine(old, move, SIZE, dst=new.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    return moved, float(np.hypot(dx, dy))


def camera_shift(before: np.ndarray, after: np.ndarray) -> float:
    """How far the view has moved, in thumbnail pixels; 0 unless moving it back explains the difference."""
    old, new = before.astype(np.float32), after.astype(np.float32)
    moved, distance = _lined_up(old, new)
    # A camera moves every textured part of the view, and an object only its own.
    still, shifted = (
        cv2.resize(cv2.absdiff(one, new), (8, 6), interpolation=cv2.INTER_AREA) for one in (old, moved)
    )
    better, worse = np.count_nonzero(shifted < 0.7 * still - 1), np.count_nonzero(still < 0.7 * shifted - 1)
    return distance if better >= 10 and worse <= better // 8 else 0.0


def is_relit(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether much of the view has another brightness but the same texture, which no object gives."""
    old, new = (cv2.log(picture.astype(np.float32) + 16) for picture in (before, after))
    old = _lined_up(old, new)[0]  # the camera may shake as well
    smooth_old, smooth_new = (cv2.blur(picture, (5, 5)) for picture in (old, new))
    changed = cv2.absdiff(smooth_old, smooth_new) > 0.12
    if np.count_nonzero(changed) < 0.25 * changed.size:
        return False
    old_detail, new_detail = (old - smooth_old)[changed], (new - smooth_new)[changed]
    return bool(
        old_detail @ new_detail > 0.7 * np.sqrt((old_detail @ old_detail) * (new_detail @ new_detail))
    )
