"""Carrying the separation back to the scan's own voxels."""

import numpy as np
from scipy import ndimage

from cephalo.io.volume import Volume, box_corners, grown
from cephalo.segment.bone import Bone
from cephalo.segment.greys import Greys

_FINEST_MM = 0.5
"""Voxels under half this size are averaged in blocks: the edge of bone is no sharper, and they would cost gigabytes."""
_SLAB = 32


def painted(scan: Volume, greys: Greys, owners: Volume, threshold: float, smoothing_mm: float) -> Bone:
    """Threshold the smoothed scan, and give each voxel of bone the label that `owners` has there or next to it."""
    source = Volume(scan.voxels > greys.soft, scan.ijk_to_lps) if greys.is_mask else scan
    source, level = source.binned(_FINEST_MM), 0.5 if greys.is_mask else threshold
    labels = np.zeros(source.voxels.shape, np.uint8)
    reach = Volume(np.where(owners.voxels > 0, owners.voxels, grown(owners.voxels)), owners.ijk_to_lps)
    window = source.grid.window(reach.grid.positions(box_corners((0, 0, 0), reach.voxels.shape)))
    part, target = source.cropped(window), labels[window]
    # A mask is someone's finished segmentation, and is only shared out.
    sigma_mm = 0.0 if greys.is_mask else smoothing_mm
    margin, depth = int(2.5 * sigma_mm / part.grid.spacing_mm[0]) + 1, len(part.voxels)
    for start in range(0, depth, _SLAB):
        first = max(0, start - margin)
        slab = part.cropped((slice(first, start + _SLAB + margin), slice(0, None), slice(0, None)))
        bone = (slab.smoothed(sigma_mm) if sigma_mm else slab).voxels[start - first :][:_SLAB] > level
        voxels = np.argwhere(bone) + np.array([start, 0, 0])
        places = reach.grid.indices(part.grid.positions(voxels))
        target[tuple(voxels.T)] = ndimage.map_coordinates(reach.voxels, places.T, order=0)
    return Bone(labels, source.ijk_to_lps, None if greys.is_mask else threshold)
