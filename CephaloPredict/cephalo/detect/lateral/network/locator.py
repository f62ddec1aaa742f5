"""Running the two networks with onnxruntime."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cephalo.detect.lateral.atlas import Atlas
from cephalo.detect.lateral.frames import Frame, View
from cephalo.detect.lateral.locator import Estimate, Sighting
from cephalo.detect.lateral.network.views import PATCH, head_view, tally, view_of
from cephalo.detect.lateral.plates import Plate

KIND = "lateral-network"
_SURVEY_MM_PER_PIXEL = 0.7
_REACH_CELLS = 3.5
_HEAD_SHARE = 0.3


class NetworkLocator:
    """The whole-head network finds each point; the refiner's answer is averaged with it."""

    def __init__(self, atlas: Atlas, graphs: Mapping[str, bytes]) -> None:
        self.atlas = atlas
        self._head, self._refiner = _session(graphs["head"]), _session(graphs["refiner"])

    def survey(self, plate: Plate, frame: Frame) -> Sighting:
        """Look over the whole image, given only a guess at the scale."""
        view = view_of(0.95 * plate.size / frame.pixels_per_mm, _SURVEY_MM_PER_PIXEL)
        return self._look(plate, frame, view, self.atlas.centre, 0)

    def sight(self, plate: Plate, frame: Frame, convention: int) -> Sighting:
        """Look at the head, where the frame says that it is."""
        return self._look(plate, frame, head_view(self.atlas.shape), 0j, convention)

    def refine(self, plate: Plate, frame: Frame, sighting: Sighting, convention: int) -> Estimate:
        """Look closely around each point."""
        subjects = np.arange(len(sighting.points), dtype=np.int64)
        inputs = {"images": plate.seen(frame, PATCH, sighting.points)[:, None], "subjects": subjects}
        votes = self._by_convention(self._refiner.run(None, inputs)[0])
        voted = tally(votes[subjects, convention, subjects], _REACH_CELLS)
        shifts = voted.points * PATCH.mm_per_pixel
        cues = [sighting.spread_mm + 0.05, voted.spread * PATCH.mm_per_pixel + 0.05, np.abs(shifts) + 0.5]
        return Estimate(sighting.points + (1 - _HEAD_SHARE) * shifts, np.transpose(cues))

    def _look(self, plate: Plate, frame: Frame, view: View, centre: complex, convention: int) -> Sighting:
        votes = self._head.run(None, {"images": plate.seen(frame, view, centre)[None, None]})[0]
        voted = tally(self._by_convention(votes)[0, convention], _REACH_CELLS)
        return Sighting(centre + voted.points * view.mm_per_pixel, voted.spread * view.mm_per_pixel, voted.support)

    def _by_convention(self, votes: NDArray[np.float32]) -> NDArray[np.float32]:
        return votes.reshape(len(votes), -1, len(self.atlas.ids), 3, *votes.shape[-2:])


def _session(graph: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # onnxruntime ignores the variable by which batch workers share a machine.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdigit() else 0
    # Each network's idle threads would otherwise spin while the other works.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no other base class.
        raise ValueError("the graph cannot be loaded") from error
