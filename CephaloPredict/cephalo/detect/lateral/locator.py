"""What the network and the trees have in common, as the search for the head uses them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cephalo.detect.lateral.atlas import Atlas
from cephalo.detect.lateral.frames import Frame, Points
from cephalo.detect.lateral.plates import Plate


@dataclass(frozen=True)
class Sighting:
    """Rough points in the head's frame, how widely their votes spread, and their support (about 1 on a clear image)."""

    points: Points
    spread_mm: NDArray[np.float64]
    support: NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """Final points in the head's frame, and for each the cues from which its error is predicted."""

    points: Points
    cues: NDArray[np.float64]


class Locator(Protocol):
    """Finds landmarks on an upright image that faces right."""

    atlas: Atlas

    def survey(self, plate: Plate, frame: Frame) -> Sighting:
        """Look over the whole image, given only a guess at the scale."""

    def sight(self, plate: Plate, frame: Frame, convention: int) -> Sighting:
        """Look at the head, where the frame says that it is."""

    def refine(self, plate: Plate, frame: Frame, sighting: Sighting, convention: int) -> Estimate:
        """Look closely around each point."""
