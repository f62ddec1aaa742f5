"""Shaded pictures of bone, drawn with numpy alone: a server or a batch worker has no OpenGL."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cephalo.anatomy.geometry import Array

_LIGHT = np.array([-0.25, -0.35, -0.9]) / np.linalg.norm([-0.25, -0.35, -0.9])
_AMBIENT, _DEPTH_DIMMING, _DIMMING_REACH_MM = 0.25, 0.45, 110.0
_CANDIDATES_AT_ONCE = 400_000


@dataclass(frozen=True, eq=False)
class Solid:
    """A surface in the viewer's axes: x to the right, y down and z away, in millimetres."""

    vertices: Array
    normals: Array
    triangles: NDArray[np.integer]
    colour: tuple[int, int, int]


def shaded(solids: Sequence[Solid], low: Array, high: Array, mm_per_pixel: float) -> NDArray[np.uint8]:
    """Return the RGB picture of the solids between two (x, y) corners, on white."""
    width, height = np.ceil((high - low) / mm_per_pixel).astype(int)
    depth, colour = np.full(width * height, np.inf), np.full((width * height, 3), 255.0)
    for solid in solids:
        pixels = ((solid.vertices[:, :2] - low) / mm_per_pixel - 0.5).astype(np.float32)
        brightness = _AMBIENT + (1 - _AMBIENT) * np.clip(solid.normals @ _LIGHT, 0, 1)
        for pixel, corners, weights in _fragments(pixels, solid.triangles, width, height):
            distance = (solid.vertices[:, 2][corners] * weights).sum(axis=1)
            np.minimum.at(depth, pixel, distance)
            nearest = distance <= depth[pixel]
            light = (brightness[corners[nearest]] * weights[nearest]).sum(axis=1)
            colour[pixel[nearest]] = light[:, None] * solid.colour
    if (covered := np.isfinite(depth)).any():
        behind = np.clip((depth[covered] - depth.min()) / _DIMMING_REACH_MM, 0, 1)
        colour[covered] *= 1 - _DEPTH_DIMMING * behind[:, None] ** 2
    return colour.reshape(height, width, 3).round().astype(np.uint8)


def _fragments(
    pixels: NDArray[np.float32], triangles: NDArray[np.integer], width: int, height: int
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.integer], Array]]:
    """Yield, for the pixel centres inside the triangles: their index, the triangle, and the weights of its corners."""
    a, b, c = (pixels[corner] for corner in triangles.T)
    first = np.maximum(np.ceil(np.minimum(np.minimum(a, b), c)), 0).astype(int)
    last = np.minimum(np.floor(np.maximum(np.maximum(a, b), c)), (width - 1, height - 1)).astype(int)
    spans, along, across = np.maximum(last - first + 1, 0), b - a, c - a
    areas = _wedge(along, across)
    counts = spans[:, 0] * spans[:, 1] * (areas != 0)
    drawn = np.flatnonzero(counts)
    for chunk in np.array_split(drawn, 1 + counts.sum() // _CANDIDATES_AT_ONCE):
        owner = np.repeat(chunk, counts[chunk])
        place = np.arange(len(owner)) - np.repeat(np.cumsum(counts[chunk]) - counts[chunk], counts[chunk])
        centre = first[owner] + np.column_stack(np.divmod(place, spans[owner, 0])[::-1])
        offset = centre - a[owner]
        second, third = _wedge(offset, across[owner]) / areas[owner], _wedge(along[owner], offset) / areas[owner]
        inside = (second >= -1e-4) & (third >= -1e-4) & (second + third <= 1 + 1e-4)
        second, third, centre = second[inside], third[inside], centre[inside]
        weights = np.column_stack([1 - second - third, second, third])
        yield centre[:, 1] * width + centre[:, 0], triangles[owner[inside]], weights


def _wedge(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.floating]:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
