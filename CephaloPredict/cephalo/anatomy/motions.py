"""Motions as 4 × 4 matrices: applying them, making them, and laying one set of points on another."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
MIRROR = np.diag([-1.0, 1.0, 1.0, 1.0])


def transformed(matrix: Floats, points: ArrayLike) -> NDArray[Any]:
    """Apply a 4 × 4 matrix to points that lie along the last axis."""
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def aligning(points: Floats, targets: Floats, weights: Floats | None = None, *, scaled: bool = False) -> NDArray[Any]:
    """Return the least-squares rigid motion or similarity, never a mirroring. Leading axes are separate problems."""
    share = np.ones(points.shape[:-1]) if weights is None else weights
    share = (share / share.sum(axis=-1, keepdims=True))[..., None]
    middle, target_middle = ((each * share).sum(axis=-2, keepdims=True) for each in (points, targets))
    left, spread, right = np.linalg.svd(((targets - target_middle) * share).mT @ (points - middle))
    handedness = np.sign(np.linalg.det(left @ right))
    left[..., 2] *= handedness[..., None]
    spread[..., 2] *= handedness
    linear = left @ right
    if scaled:
        variance = ((points - middle) ** 2 * share).sum(axis=(-2, -1))
        linear *= (spread.sum(axis=-1) / np.maximum(variance, 1e-9))[..., None, None]
    matrix = np.zeros((*linear.shape[:-2], 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3:], matrix[..., 3, 3] = linear, target_middle.mT - linear @ middle.mT, 1
    return matrix


def turning(rotation_vector: ArrayLike, centre: ArrayLike = (0, 0, 0), shift: ArrayLike = (0, 0, 0)) -> Floats:
    """Return the motion that turns about `centre`, by as many radians as the vector is long, and then shifts."""
    from scipy.spatial.transform import Rotation  # The panel imports this module as it opens.

    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(np.asarray(rotation_vector, dtype=float)).as_matrix()
    matrix[:3, 3] = np.add(centre, shift) - matrix[:3, :3] @ np.asarray(centre)
    return matrix


def scale_of(similarity: Floats) -> float:
    """Return by how much a similarity enlarges."""
    return float(np.cbrt(abs(np.linalg.det(similarity[:3, :3]))))
