"""Dense SIFT descriptors: 4 × 4 cells of 8 gradient directions, from running sums over the image."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

DIRECTIONS = 8
POOL = 2
"""Image pixels between two patches."""
_CELL = 6
_CELL_OFFSETS = np.arange(4) * _CELL + _CELL // 2
PATCH_PIXELS = 4 * _CELL * POOL


def cell_histograms(images: NDArray[np.float32]) -> NDArray[np.float32]:
    """Map [image, row, column] to the histogram of the cell around each pooled pixel, [image, row, column, 8]."""
    # Soft tissue is dark and fillings are white: the two roots keep the one from drowning in the other.
    down, across = np.gradient(np.sqrt(np.maximum(images, 0) + np.float32(0.01)), axis=(1, 2))
    strength = np.sqrt(np.sqrt(across**2 + down**2) ** np.float32(1.5))
    direction = np.arctan2(down, across) * np.float32(DIRECTIONS / (2 * np.pi)) + DIRECTIONS
    lower = direction.astype(np.int32)
    upper_part = strength * (direction - lower)
    count, rows, columns = images.shape
    shape = (count, rows // POOL, columns // POOL)
    pooled = np.arange(np.prod(shape)).reshape(shape).repeat(POOL, 1).repeat(POOL, 2) * DIRECTIONS
    histograms = sum(
        np.bincount((pooled + bins % DIRECTIONS).ravel(), part.ravel(), np.prod(shape) * DIRECTIONS)
        for bins, part in ((lower, strength - upper_part), (lower + 1, upper_part))
    )
    return ndimage.uniform_filter(np.reshape(histograms, (*shape, -1)).astype(np.float32), _CELL, axes=(1, 2))


def descriptors(
    histograms: NDArray[np.float32], rows: NDArray[np.int_], columns: NDArray[np.int_]
) -> NDArray[np.uint8]:
    """Describe the patches with these top left corners, in pooled pixels, on each image: [image, patch, 128]."""
    cells = (
        (rows[:, None, None] + _CELL_OFFSETS[:, None]) * histograms.shape[2] + columns[:, None, None] + _CELL_OFFSETS
    )
    values = histograms.reshape(len(histograms), -1, DIRECTIONS).take(cells.ravel(), axis=1)
    values = np.maximum(values, 0).reshape(len(histograms), len(rows), -1)
    values /= values.sum(axis=-1, keepdims=True) + np.float32(0.02)
    return np.minimum(np.sqrt(values) * 800, 255).astype(np.uint8)
