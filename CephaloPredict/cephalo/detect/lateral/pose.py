"""Finding the head: which way it faces, whether the image is a negative, and its scale."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from cephalo.detect.lateral.atlas import Atlas
from cephalo.detect.lateral.frames import Frame, Points
from cephalo.detect.lateral.locator import Locator, Sighting
from cephalo.detect.lateral.plates import Plate

TYPICAL_FIELD_MM = 210.0
"""The side of a square as large as the usual image."""
CONVINCING, ACCEPTABLE, WORTH_A_LOOK = 0.75, 0.5, 0.25
_STRAY_MM = 18.0
_TILT = np.exp(1j * np.radians(22))


@dataclass(frozen=True)
class Orientation:
    """What must be done to an image for it to stand upright, face right and show bone bright."""

    transposed: bool = False
    upside_down: bool = False
    mirrored: bool = False
    negative: bool = False

    def applied(self, plate: Plate) -> Plate:
        """Return the plate in that state."""
        pixels, zoom = (plate.pixels.T, plate.zoom[::-1]) if self.transposed else (plate.pixels, plate.zoom)
        pixels = pixels[:: -1 if self.upside_down else 1, :: -1 if self.mirrored else 1]
        return Plate(np.ascontiguousarray(255 - pixels if self.negative else pixels), zoom)

    def undone(self, points: Points, size: complex) -> Points:
        """Map points of the oriented image, which has this size, back to the image as it came."""
        x = size.real - 1 - points.real if self.mirrored else points.real
        y = size.imag - 1 - points.imag if self.upside_down else points.imag
        return y + 1j * x if self.transposed else x + 1j * y

    def redone(self, points: Points, size: complex) -> Points:
        """Map points of the image as it came onto the oriented image, which has this size."""
        swapped = 1j * points.conj() if self.transposed else points
        return Orientation(False, self.upside_down, self.mirrored).undone(swapped, size)


@dataclass(frozen=True)
class Pose:
    """The head's frame on the oriented image. `likeness` runs from 0 (no head) to about 1."""

    orientation: Orientation
    frame: Frame
    sighting: Sighting
    likeness: float


def find_pose(plate: Plate, locator: Locator, convention: int) -> Pose | None:
    """Try orientations, tilts and scales, the likeliest first, until the votes agree on a head."""
    side = np.sqrt(plate.size.real * plate.size.imag)
    small = plate.shrunk(side / 640)
    poses = []
    for orientation, field_mm in _guesses(small, locator.atlas):
        oriented, scale = orientation.applied(small), side / field_mm
        frame = Frame(scale, oriented.size / 2 - scale * locator.atlas.centre)
        sighting = locator.survey(oriented, frame)
        for _ in range(3):
            move, likeness = _judged(sighting, locator.atlas.shape)
            if likeness < WORTH_A_LOOK:
                break
            frame = Frame(frame.turn * move.turn, frame.to_image(move.shift))
            sighting = locator.sight(oriented, frame, convention)
            move, likeness = _judged(sighting, locator.atlas.shape)
            if abs(move.turn - 1) < 0.08 and abs(move.shift) < 5:
                poses.append(Pose(orientation, frame, sighting, likeness))
                break
        if poses and poses[-1].likeness >= CONVINCING:
            break
    return max((pose for pose in poses if pose.likeness >= ACCEPTABLE), key=lambda pose: pose.likeness, default=None)


def _judged(sighting: Sighting, shape: Points) -> tuple[Frame, float]:
    """Fit the mean shape to the points that agree with it, and return the support of those."""
    weights = sighting.support
    for _ in range(4):
        move = Frame.fitted(shape, sighting.points, weights)
        misses = np.abs(move.to_head(sighting.points) - shape)
        weights = sighting.support / (1 + (misses / 8) ** 4)
    plausible = 0.4 < abs(move.turn) < 2.5 and abs(np.angle(move.turn)) < np.pi / 3
    return move, plausible * float(np.mean(sighting.support * (misses < _STRAY_MM)))


def _guesses(plate: Plate, atlas: Atlas) -> Iterator[tuple[Orientation, complex]]:
    """Rank by likeness to the usual layout. That only saves time: the votes decide."""
    thumbnail = plate.shrunk(abs(plate.size) / 100)
    orientations = [Orientation(*flags) for flags in product((False, True), repeat=4)]
    orientations.sort(key=lambda one: -np.tensordot(atlas.layouts, one.applied(thumbnail).layout()).max())
    upright = [one for one in orientations if not (one.transposed or one.upside_down)]
    turned = [one for one in orientations if one not in upright]
    yield from ((one, TYPICAL_FIELD_MM) for one in upright + turned[:3])
    yield from ((one, TYPICAL_FIELD_MM * zoom) for zoom in (_TILT, 1 / _TILT, 1.45, 0.7) for one in upright[:2])
