"""OpenCV's KNN."""

import cv2

from subtractors.opencv import OpenCvSubtractor


class Model(OpenCvSubtractor):
    STATE_BYTES = 64
    FROZEN_RATE = 1e-7  # at 0 it learns every frame whole

    def create(self) -> cv2.BackgroundSubtractor:
        return cv2.createBackgroundSubtractorKNN()

    def set_threshold(self, opencv: cv2.BackgroundSubtractorKNN) -> None:
        opencv.setDist2Threshold(self.settings.threshold)
