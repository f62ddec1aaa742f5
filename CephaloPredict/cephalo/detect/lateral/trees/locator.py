"""Coarse-to-fine voting with the trees."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cephalo.detect.forest import Forest
from cephalo.detect.lateral.atlas import Atlas
from cephalo.detect.lateral.frames import Frame, Points
from cephalo.detect.lateral.locator import Estimate, Sighting
from cephalo.detect.lateral.plates import Plate
from cephalo.detect.lateral.trees.scales import FULL, HALF, HOUGH, QUARTER, WHOLE, Peak, Scale, vote

KIND = "lateral-trees"
_PATCHES = 441


@dataclass(eq=False)
class TreeLocator:
    """All trees vote for the first convention's places, and `offsets` [convention, landmark] lead from there.

    `usual_shares` is, for a forest and each landmark, the share of the votes that agree on an unseen radiograph.
    """

    atlas: Atlas
    forests: dict[str, Forest]
    offsets: Points
    usual_shares: dict[str, NDArray[np.float64]]

    @classmethod
    def stored_in(cls, atlas: Atlas, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Read what `arrays` wrote."""

        def keys(suffix: str) -> list[str]:
            return [name.removesuffix(suffix) for name in arrays if name.endswith(suffix)]

        forests = {key: Forest.stored_in(arrays, key) for key in keys("-roots")}
        return cls(atlas, forests, arrays["offsets"], {key: arrays[f"{key}-shares"] for key in keys("-shares")})

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """Its part of a model file's arrays."""
        forests = {name: array for key, forest in self.forests.items() for name, array in forest.arrays(key).items()}
        shares = {f"{key}-shares": share for key, share in sorted(self.usual_shares.items())}
        return forests | shares | {"offsets": self.offsets}

    def survey(self, plate: Plate, frame: Frame) -> Sighting:
        """Let patches of the whole image vote."""
        return self._sighting(WHOLE, self.peak(WHOLE, plate, frame, np.array([self.atlas.centre]), 0), 0)

    def sight(self, plate: Plate, frame: Frame, convention: int) -> Sighting:
        """Vote at a quarter of the size: around the mean shape, then around the points that this gives."""
        first = self.peak(QUARTER, plate, frame, self.atlas.shape, convention)
        second = self.peak(QUARTER, plate, frame, self._fused([QUARTER], [first]), convention)
        return self._sighting(QUARTER, second, convention)

    def refine(self, plate: Plate, frame: Frame, sighting: Sighting, convention: int) -> Estimate:
        """Vote at half and at full size, and last with the Hough forest, each around the estimate so far."""
        scales = [QUARTER]
        peaks = [Peak(sighting.points, sighting.support * self.usual_shares[QUARTER.key(convention)])]
        for scale in (HALF, FULL, HOUGH):
            peaks.append(self.peak(scale, plate, frame, self._fused(scales, peaks), convention))
            scales.append(scale)
        points = self._fused(scales, peaks)
        disagreement = np.mean([np.abs(peak.points - points) for peak in peaks], axis=0) + 0.3
        cues = [disagreement, *(_deviation_mm(scale, peak) for scale, peak in zip(scales[:3], peaks, strict=False))]
        return Estimate(points + self.offsets[convention], np.transpose(cues))

    def peak(self, scale: Scale, plate: Plate, frame: Frame, centres: Points, convention: int) -> Peak:
        """Return where one scale's votes pile up, in the head's frame."""
        chosen = np.linspace(0, scale.patches.size - 1, _PATCHES).astype(int)
        described = scale.described(plate.seen(frame, scale.view, centres), chosen)
        peak = vote(self.forests[scale.key(convention)], scale, described, chosen)
        return Peak(centres + peak.points, peak.share)

    def _sighting(self, scale: Scale, peak: Peak, convention: int) -> Sighting:
        support = peak.share / self.usual_shares[scale.key(convention)]
        return Sighting(peak.points, _deviation_mm(scale, peak), support)

    def _fused(self, scales: list[Scale], peaks: list[Peak]) -> Points:
        """Average the scales by how well their votes agree, and draw doubtful points towards a likely shape."""
        precisions = np.array([_deviation_mm(scale, peak) ** -2 for scale, peak in zip(scales, peaks, strict=True)])
        points = np.average([peak.points for peak in peaks], axis=0, weights=precisions)
        return self.atlas.likeliest(points, precisions.sum(axis=0) ** -0.5)


def _deviation_mm(scale: Scale, peak: Peak) -> NDArray[np.float64]:
    return 0.6 * scale.view.mm_per_pixel**0.5 / np.maximum(peak.share, 1e-3)
