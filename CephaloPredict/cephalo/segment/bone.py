"""Segmented bone, and the choices that shape it."""

from dataclasses import dataclass

from cephalo.errors import InputError
from cephalo.io.volume import Volume

CRANIUM = 1
MANDIBLE = 2


@dataclass(frozen=True, eq=False)
class Bone(Volume):
    """Voxels that are 0, `CRANIUM` or `MANDIBLE`. `threshold` is in the scan's grey values, where one was used."""

    threshold: float | None = None


@dataclass(frozen=True)
class BoneOptions:
    """With no `threshold`, it comes from the image. `targeted_smoothing` smooths harder around metal."""

    threshold: float | None = None
    smoothing_mm: float = 0.5
    remove_islands: bool = True
    remove_streaks: bool = True
    targeted_smoothing: bool = True

    def __post_init__(self) -> None:
        if not 0 <= self.smoothing_mm <= 5:
            raise InputError(f"Smoothing must be between 0 and 5 mm, not {self.smoothing_mm:g}.")
