"""Import PyAV from here: OpenCV's window hangs if PyAV is loaded before OpenCV."""

import cv2  # noqa: F401, I001
import av

__all__ = ["av"]
