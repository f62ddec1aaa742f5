"""A case's landmarks: where each lies, where it came from and how far it may be off."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Modality(StrEnum):
    """The kind of image that the points lie in."""

    CT = "ct"
    LATERAL = "lateral"


class Origin(StrEnum):
    """Where a point came from, from the most trusted to the least."""

    PLACED = "placed"
    DETECTED = "detected"
    ESTIMATED = "estimated"
    MISSING = "missing"


@dataclass(frozen=True)
class Landmark:
    """One point, in LPS. `error` is its expected (mean) distance from the truth, in the position's unit."""

    position: tuple[float, float, float] | None = None
    origin: Origin = Origin.MISSING
    error: float | None = None

    @classmethod
    def at(cls, position: ArrayLike, origin: Origin = Origin.PLACED, error: float | None = None) -> Self:
        """Make a landmark from any three numbers."""
        x, y, z = np.asarray(position, dtype=float).tolist()
        return cls((x, y, z), origin, None if error is None else float(error))


@dataclass(frozen=True)
class Calibration:
    """A radiograph's known pixel size, as (between columns, between rows), and where it came from."""

    spacing_mm: tuple[float, float]
    source: str


@dataclass(frozen=True)
class Landmarks(Mapping[str, Landmark]):
    """The points of one case by id: in millimetres, or in pixels on a radiograph with no calibration."""

    points: Mapping[str, Landmark]
    modality: Modality = Modality.CT
    calibration: Calibration | None = None

    def __getitem__(self, label: str) -> Landmark:
        return self.points[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.points)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def unit(self) -> str:
        """Either "mm" or "px"."""
        return "px" if self.modality is Modality.LATERAL and self.calibration is None else "mm"

    def positions(self, labels: Iterable[str]) -> NDArray[np.float64]:
        """Return a row for each label, NaN where the point is missing or absent."""
        rows = [self.points.get(label, Landmark()).position or (np.nan,) * 3 for label in labels]
        return np.array(rows, dtype=float).reshape(-1, 3)

    def with_points(self, points: Mapping[str, Landmark]) -> Self:
        """Return a copy in which these points are added or replaced."""
        return replace(self, points={**self.points, **points})
