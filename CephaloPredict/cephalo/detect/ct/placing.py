"""From voted points to landmarks: each is moved to its definition on the bone, or found to be missing."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from cephalo.anatomy.landmarks import Landmark, Origin
from cephalo.detect.ct.cranial_rules import cranial_landmarks
from cephalo.detect.ct.jaw import Jaw
from cephalo.detect.ct.prior import on_lower_jaw
from cephalo.io.meshes import Surface, isosurface
from cephalo.io.volume import Floats, Grid, Volume, box_corners, transformed
from cephalo.segment.bone import CRANIUM, MANDIBLE
from cephalo.shape.mandible_rules import mandible_landmarks

_FARTHEST_BONE_MM = 4.5
_OFF_THE_SURFACE = frozenset({"S", "Sf"})
"""S lies in the open, and the floor under it is often too thin to pass the threshold."""
_LOOSELY_HELD = _OFF_THE_SURFACE | {"Id", "Pr"}
OUT_OF_VIEW_MM = 3.0


@dataclass(frozen=True, eq=False)
class Sighting:
    """A voted point in the upright head, and the spread of the votes around it."""

    point: Floats
    spread_mm: float


def place(sightings: Mapping[str, Sighting], density: Volume, threshold: float, owners: Volume, jaw: Jaw, field: Grid, jaw_turn: Floats) -> dict[str, Landmark]:
    """Return ct33 in the upright head. `jaw_turn` takes the mandible to the frame in which its definitions hold."""
    voted = {label: each.point for label, each in sightings.items()}
    box = box_corners(np.min(list(voted.values()), axis=0) - 25, np.max(list(voted.values()), axis=0) + 25)
    window = density.grid.window(box)
    cranium, mandible = (_surface(density.cropped(window), threshold, owners.voxels[window], label) for label in (CRANIUM, MANDIBLE))

    fitted = jaw.fit.model.landmarks_on(jaw.fit.surface.vertices)
    guesses = voted | {label: point for label, point in fitted.items() if label not in ("Id", "B")}
    # No extreme fixes the chin's midline or the place along the angle, so there votes and model have equal say.
    for label in ("Go_L", "Go_R"):
        guesses[label] = (voted[label] + fitted[label]) / 2
    for label in ("Id", "B", "Pg", "Gn", "Me"):
        guesses[label] = np.r_[(voted[label][0] + fitted[label][0]) / 2, guesses[label][1:]]
    turned = mandible_landmarks(transformed(jaw_turn, mandible.vertices), {label: transformed(jaw_turn, guesses[label]) for label in fitted})
    ruled = cranial_landmarks(cranium.vertices, cranium.normals(), guesses)
    ruled |= {label: transformed(np.linalg.inv(jaw_turn), point) for label, point in turned.items()}

    trees = {lower: KDTree(bone.vertices, balanced_tree=False) for lower, bone in ((False, cranium), (True, mandible))}
    landmarks = {}
    for label, sighting in sightings.items():
        guess, tree = guesses[label], trees[on_lower_jaw(label)]
        gone = label in fitted and not jaw.present[jaw.fit.model.landmark_vertices["B" if label == "Id" else label]]
        point = ruled.get(label, guess)
        gap, nearest = tree.query(point)
        if gone or gap > _FARTHEST_BONE_MM * (2.5 if label in _LOOSELY_HELD else 1) or field.depth_mm(guess) < -OUT_OF_VIEW_MM:
            landmarks[label] = Landmark()
            continue
        if label not in ruled and label not in _OFF_THE_SURFACE:
            point = tree.data[nearest]
        # Where the scan's edge cuts the bone, the true extreme may lie beyond it.
        origin = Origin.ESTIMATED if field.depth_mm(point) < 0.25 else Origin.DETECTED
        landmarks[label] = Landmark.at(point, origin, expected_error(sighting, point, field))
    return landmarks


def expected_error(sighting: Sighting, point: Floats, field: Grid) -> float:
    """Add in squares what makes a point doubtful: scattered votes, a rule that disagrees, thick slices, the scan's edge."""
    disagreement = min(float(np.linalg.norm(point - sighting.point)), 10)
    at_edge = float(np.clip(1.5 - field.depth_mm(point), 0, 2.5))
    return float(np.linalg.norm([0.3 * sighting.spread_mm, 0.3 * disagreement, 0.35 * field.spacing_mm.max(), at_edge]))


def _surface(density: Volume, threshold: float, owners: Floats, label: int) -> Surface:
    """Return one bone's surface, between voxels where the grey values put it."""
    own = owners == label
    beside = ndimage.maximum_filter(own, 3) & (density.voxels <= threshold)
    voxels = np.where(own, np.maximum(density.voxels, threshold + 1), np.where(beside, density.voxels, threshold - 250))
    return isosurface(Volume(voxels, density.ijk_to_lps), threshold)
