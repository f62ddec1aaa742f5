"""What a detector knows of heads in general: their mean shape, how it varies, and their average image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator

from cephalo.detect.lateral.cases import Source, TrainingSet
from cephalo.detect.lateral.frames import Points, View
from cephalo.io.model_file import ModelFile

AVERAGE = View(0.4, 570, 470)
_NAMES = ("ids", "landmark_sets", "anchors")
_ARRAYS = ("shape", "covariance", "average")


@dataclass(frozen=True, eq=False)
class Atlas:
    """`landmark_sets` names each convention. `centre` is where the middle of an image lies in the head's frame.

    `anchors` are those of the ids that only hold the frame steady, and are never suggested.
    """

    ids: tuple[str, ...]
    landmark_sets: tuple[str, ...]
    anchors: tuple[str, ...]
    centre: complex
    shape: Points
    covariance: NDArray[np.float64]
    average: NDArray[np.uint8]

    @classmethod
    def learned(cls, training: TrainingSet, sources: Sequence[Source]) -> Self:
        """Learn from these of the set's images."""
        shape = training.shape
        misses = np.nan_to_num([source.points - shape for source in sources])
        flat = np.hstack([misses.real, misses.imag])
        centre = complex(np.mean([source.frame.to_head(source.head.size / 2) for source in sources]))
        average = _average_image(sources, shape, centre + AVERAGE.raster())
        return cls(
            training.ids, training.landmark_sets, training.anchors, centre, shape, flat.T @ flat / len(flat), average
        )

    @classmethod
    def stored_in(cls, model: ModelFile) -> Self:
        """Read what `settings` and `arrays` wrote."""
        ids, landmark_sets, anchors = (tuple(model.settings[name]) for name in _NAMES)
        return cls(
            ids, landmark_sets, anchors, complex(*model.settings["centre"]), *(model.arrays[name] for name in _ARRAYS)
        )

    @property
    def settings(self) -> dict[str, Any]:
        """Its part of a model file's settings."""
        return {name: getattr(self, name) for name in _NAMES} | {"centre": [self.centre.real, self.centre.imag]}

    @property
    def offered(self) -> tuple[str, ...]:
        """The landmarks that the detector suggests."""
        return tuple(label for label in self.ids if label not in self.anchors)

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """Its part of a model file's arrays."""
        return {name: getattr(self, name) for name in _ARRAYS}

    def likeliest(self, points: Points, deviation_mm: NDArray[np.float64]) -> Points:
        """Return the likeliest true tracing, given points in the head's frame that are each this far off."""
        # The frame is itself a fit to these points, so it stays free to shift, turn and scale.
        moves = np.array([np.ones_like(self.shape), self.shape / 50]) * 10
        freedom = np.hstack([np.vstack([moves.real, -moves.imag]), np.vstack([moves.imag, moves.real])])
        prior = self.covariance + freedom.T @ freedom + 0.5 * np.eye(len(self.covariance))
        miss = points - self.shape
        noise = np.diag(np.tile(deviation_mm**2, 2))
        x, y = (prior @ np.linalg.solve(prior + noise, np.concatenate([miss.real, miss.imag]))).reshape(2, -1)
        return self.shape + x + 1j * y


def _average_image(sources: Sequence[Source], shape: Points, raster: Points) -> NDArray[np.uint8]:
    """Bend each image onto the mean shape, so that the average is sharp where the landmarks are."""

    def pairs(points: Points) -> NDArray[np.float64]:
        return np.stack([points.real, points.imag], axis=-1).reshape(-1, 2)

    # Gaussian interpolation lets the bend fade away from the face, where nothing is known.
    spline = RBFInterpolator(pairs(shape), np.eye(len(shape)), kernel="gaussian", epsilon=1 / 22, smoothing=0.02)
    influence = spline(pairs(raster))
    total = np.zeros(raster.shape)
    for source in sources:
        bend = (influence @ pairs(np.nan_to_num(source.points - shape))) @ [1, 1j]
        total += source.head.at(source.frame.to_image(raster + bend.reshape(raster.shape)))
    return np.rint(255 * total / total.max()).astype(np.uint8)
