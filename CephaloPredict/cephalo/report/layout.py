"""Where a picture's labels go, so that they cover neither each other nor the points."""

from collections.abc import Sequence

import numpy as np

from cephalo.anatomy.geometry import Array

_LETTER_WIDTH = 0.62
_TURNS = np.radians([0, 180, -45, 45, -135, 135, -90, 90])
_DIRECTIONS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_GAPS = (0.45, 1.2, 2.2)


def label_centres(labels: Sequence[str], points: Array, font_size: float, size: Sequence[float]) -> Array:
    """Return the centre of each label: the nearest free place in a picture of this size, crowded points first."""
    centres, halves = points.copy(), np.full_like(points, 0.35 * font_size)
    crowding = (np.linalg.norm(points[:, None] - points, axis=-1) < 3 * font_size).sum(axis=1)
    chosen = points.copy()
    for index in np.argsort(-crowding, kind="stable"):
        half = np.array([_LETTER_WIDTH * len(labels[index]), 1.0]) * font_size / 2
        options = np.vstack([points[index] + _DIRECTIONS * (half + gap * font_size) for gap in _GAPS])
        overlaps = np.clip(half + halves - np.abs(options[:, None] - centres), 0, None).prod(axis=-1).sum(axis=1)
        overlaps += font_size * np.abs(options - np.clip(options, half, size - half)).sum(axis=1) * 3
        chosen[index] = options[np.argmin(overlaps / font_size**2 + 0.002 * np.arange(len(options)))]
        centres, halves = np.vstack([centres, chosen[index]]), np.vstack([halves, half])
    return chosen
