"""A camera's picture, where what it shows does not matter."""

import cv2
import numpy as np


def still(width=640):
    ramp = np.linspace(40, 160, width).astype(np.uint8)
    return cv2.imencode(".jpg", np.tile(ramp, (width * 9 // 16, 1)))[1].tobytes()
