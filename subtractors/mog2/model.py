"""OpenCV's MOG2."""

import cv2

from subtractors.opencv import OpenCvSubtractor


class Model(OpenCvSubtractor):
    STATE_BYTES = 64

    def create(self) -> cv2.BackgroundSubtractor:
        return cv2.createBackgroundSubtractorMOG2()

    def set_threshold(self, opencv: cv2.BackgroundSubtractorMOG2) -> None:
        opencv.setVarThreshold(self.settings.threshold)
