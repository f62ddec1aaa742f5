"""Which points a person should look at first."""

import math
from collections.abc import Iterable

from cephalo.anatomy.landmarks import Landmark, Landmarks, Origin


def review_order(landmarks: Landmarks, needed: Iterable[str]) -> tuple[str, ...]:
    """Return the ids, least certain first: missing, estimated, then detected by their error, and reviewed ones last."""

    def certainty(label: str) -> tuple[bool, int, float]:
        point = landmarks.get(label, Landmark())
        return point.reviewed, -list(Origin).index(point.origin), -(math.inf if point.error is None else point.error)

    return tuple(sorted(needed, key=certainty))
