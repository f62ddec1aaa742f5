"""A radiograph of nobody, for trying things out and for tests."""

import numpy as np
from scipy import ndimage

from cephalo.anatomy.landmarks import Calibration
from cephalo.detect.lateral.atlas import AVERAGE
from cephalo.detect.lateral.detectors import shipped_model
from cephalo.io.model_file import read_model_file
from cephalo.io.radiographs import Radiograph

_ZOOM = 2


def demo_radiograph() -> Radiograph:
    """Return the average of the training images, each bent onto the mean tracing. It is sharpened to look like one."""
    average = read_model_file(shipped_model("network")).arrays["average"] / 255
    sharp = 0.9 * average**0.85 + 1.2 * (average - ndimage.gaussian_filter(average, 6))
    pixels = np.clip(255 * ndimage.zoom(sharp, _ZOOM, mode="reflect", grid_mode=True), 0, 255).astype(np.uint8)
    spacing_mm = AVERAGE.mm_per_pixel / _ZOOM
    return Radiograph(pixels, Calibration((spacing_mm, spacing_mm), "the average image's own scale"), source="The demo")
