"""Undo for one case's points. Slicer's own undo would also take back whatever else happened in the scene."""

import numpy as np

from cephalo.anatomy.landmarks import Landmarks

_UNMOVED = 1e-3


class History:
    """The states that the points have settled in since they were last suggested."""

    def __init__(self) -> None:
        self._states: list[Landmarks] = []

    @property
    def latest(self) -> Landmarks | None:
        """The state that was noted last."""
        return self._states[-1] if self._states else None

    @property
    def can_undo(self) -> bool:
        """Whether there is a state to go back to."""
        return len(self._states) > 1

    def note(self, landmarks: Landmarks) -> None:
        """Take note of the present state. It becomes a step only if the user has decided something."""
        if self._states and not self.decided(landmarks):
            self._states.pop()
        self._states.append(landmarks)

    def undo(self) -> Landmarks:
        """Drop the present state, and return the one before it."""
        self._states.pop()
        return self._states[-1]

    def decided(self, landmarks: Landmarks) -> list[str]:
        """Return the points that have been placed, moved, skipped or reset since the latest state."""
        now = landmarks.reviewed
        then = self._states[-1].calibrated(landmarks.calibration).reviewed if self._states else now
        return [
            label
            for label in {**now, **then}
            if label not in now
            or label not in then
            or now[label].skipped != then[label].skipped
            or not np.allclose(now[label].position or 0, then[label].position or 0, rtol=0, atol=_UNMOVED)
        ]
