"""Regression trees for several landmarks, in arrays of about two bytes a node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

LEAF = 255
_ARRAYS = ("roots", "features", "thresholds", "leaves")


@dataclass(frozen=True, eq=False)
class Forest:
    """Nodes lie breadth first, all trees together, so that a node's children follow from its rank among the splits.

    `roots` is [landmark, tree]. `features` has an entry a node, `thresholds` one a split and `leaves` a row a leaf.
    """

    roots: NDArray[np.int32]
    features: NDArray[np.uint8]
    thresholds: NDArray[np.uint8]
    leaves: NDArray[np.int8]

    @classmethod
    def packed(cls, trees: Sequence[Any], values: Sequence[NDArray[np.int8]], landmarks: int) -> Self:
        """Pack scikit-learn's trees, landmark by landmark, with a row of `values` for each of their nodes."""
        starts = np.cumsum([0] + [tree.node_count for tree in trees])[:-1]
        children = np.vstack(
            [np.c_[tree.children_left, tree.children_right] + start for tree, start in zip(trees, starts, strict=True)]
        )
        splits = np.concatenate([tree.children_left >= 0 for tree in trees])
        layers = [starts]
        while len(layers[-1]):
            layers.append(children[layers[-1][splits[layers[-1]]]].ravel())
        order = np.concatenate(layers)
        features = np.where(splits, np.concatenate([tree.feature for tree in trees]), LEAF)[order]
        thresholds = np.concatenate([tree.threshold for tree in trees])[order[splits[order]]]
        roots = np.arange(len(trees), dtype=np.int32).reshape(landmarks, -1)
        leaves = np.vstack(values)[order[~splits[order]]]
        return cls(roots, features.astype(np.uint8), thresholds.astype(np.uint8), leaves)

    @classmethod
    def stored_in(cls, arrays: Mapping[str, NDArray[Any]], name: str) -> Self:
        """Read what `arrays` wrote."""
        return cls(*(arrays[f"{name}-{part}"] for part in _ARRAYS))

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        """Return its part of a model file's arrays."""
        return {f"{name}-{part}": getattr(self, part) for part in _ARRAYS}

    @cached_property
    def _splits_before(self) -> NDArray[np.int32]:
        splits = self.features != LEAF
        return np.cumsum(splits, dtype=np.int32) - splits

    def answers(self, descriptors: NDArray[np.uint8]) -> NDArray[np.int8]:
        """Map [landmark or 1, patch, feature] to the leaves that the patches reach, [landmark, tree, patch, value]."""
        images, patches, length = descriptors.shape
        nodes = np.repeat(self.roots.ravel(), patches)
        starts = np.arange(images * patches, dtype=np.int32).reshape(images, 1, patches) * length
        starts = np.broadcast_to(starts, (*self.roots.shape, patches)).ravel()
        walking = np.flatnonzero(self.features[nodes] != LEAF)
        while len(walking):
            at = nodes[walking]
            rank = self._splits_before[at]
            right = descriptors.ravel()[starts[walking] + self.features[at]] > self.thresholds[rank]
            nodes[walking] = at = self.roots.size + 2 * rank + right
            walking = walking[self.features[at] != LEAF]
        return self.leaves[nodes - self._splits_before[nodes]].reshape(*self.roots.shape, patches, -1)
