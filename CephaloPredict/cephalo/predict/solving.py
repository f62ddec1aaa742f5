"""Finding the likeliest shape that has given measurements."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cephalo.anatomy.geometry import Array

_NUDGE = 1e-4
_STEPS = 5


def likeliest(misses: Callable[[Array], NDArray[np.floating[Any]]], count: int) -> Array:
    """Return the `count` parameters that best cancel `misses`, each held to 0 with an SD of 1.

    `misses` takes `[shape, parameter]` to `[shape, condition]`, in SDs; a condition that is NaN is ignored.
    """
    parameters = np.zeros(count)
    nudges = np.vstack([np.zeros(count), _NUDGE * np.eye(count)])
    for _ in range(_STEPS):
        found = misses(parameters + nudges)
        found = found[:, np.isfinite(found).all(axis=0)]
        slopes = (found[1:] - found[0]) / _NUDGE
        step = np.linalg.solve(slopes @ slopes.T + np.eye(count), slopes @ found[0] + parameters)
        parameters = parameters - step
        if np.abs(step).max() < 0.01:
            break
    return parameters
