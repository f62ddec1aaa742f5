"""Regression voting: patches around a landmark's estimate vote, through trees, for where it lies."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from cephalo.detect.ct.descriptors import REACH, Lattice
from cephalo.detect.forest import Forest
from cephalo.io.volume import Floats, Grid, Volume, box_corners

_PATCH_RANGE = 4
WINDOW = 2 * (2 * (_PATCH_RANGE + REACH + 1) + 1)
"""The side of the cube of voxels that is read around an estimate."""
_STEPS = np.array([step for step in product(range(-4, 5), repeat=3) if np.linalg.norm(step) < _PATCH_RANGE + 0.7])
NODES = _STEPS + WINDOW // 4


@dataclass(frozen=True)
class Level:
    """One resolution."""

    name: str
    voxel_mm: float

    @property
    def patch_offsets(self) -> Floats:
        """Where the patches lie from the window's middle."""
        return 2 * self.voxel_mm * _STEPS[:, ::-1]

    @property
    def vote_step_mm(self) -> float:
        """The unit in which leaves store displacements."""
        return self.voxel_mm / 8


LEVELS = (Level("coarse", 2.0), Level("fine", 1.0))


@dataclass(frozen=True, eq=False)
class Tally:
    """For each landmark: the peak of its votes, their scatter around it [axis, axis], and the share that made the peak."""

    points: Floats
    scatter: Floats
    share: Floats


def vote(bone: Volume, forest: Forest, level: Level, centres: Floats, mirrored: Floats) -> Floats:
    """Return the votes [row, window, vote, axis] of the windows around `centres` [row of trees, window, axis]."""
    flips = np.where(mirrored[..., None], (-1.0, 1, 1), 1.0)
    described = [
        Lattice(_window(bone, level, centre)[..., :: int(flip[0])]).describe(NODES)
        for centre, flip in zip(centres.reshape(-1, 3), flips.reshape(-1, 3), strict=True)
    ]
    rows, windows = mirrored.shape
    answers = forest.answers(np.reshape(described, (rows, windows * len(NODES), -1)))
    votes = answers.reshape(rows, -1, windows, len(NODES), 3).swapaxes(1, 2) * level.vote_step_mm + level.patch_offsets
    return centres[:, :, None] + votes.reshape(rows, windows, -1, 3) * flips[:, :, None]


def tally(votes: Floats, level: Level) -> Tally:
    """Climb to the densest place of each landmark's votes."""
    peak = np.median(votes, axis=1)
    for width in np.array([4, 3, 2, 2, 1.5, 1.5, 1.5]) * level.voxel_mm:
        weights = np.exp(-((votes - peak[:, None]) ** 2).sum(axis=-1) / (2 * width**2)) + 1e-12
        peak = np.einsum("lv,lva->la", weights, votes) / weights.sum(axis=1)[:, None]
    offsets = votes - peak[:, None]
    return Tally(peak, offsets.mT @ offsets / votes.shape[1], weights.mean(axis=1))


def _window(bone: Volume, level: Level, centre: Floats) -> Floats:
    half = level.voxel_mm * (WINDOW - 1) / 2
    grid = Grid((WINDOW,) * 3, Grid.spanning(centre - half, centre + half, level.voxel_mm).ijk_to_lps)
    return bone.cropped(bone.grid.window(box_corners(centre - half, centre + half))).resampled(grid).voxels
