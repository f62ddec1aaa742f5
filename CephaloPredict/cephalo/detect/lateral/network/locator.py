"""Running the networks with onnxruntime."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cephalo.detect.lateral.atlas import Atlas
from cephalo.detect.lateral.frames import Frame, View
from cephalo.detect.lateral.locator import Estimate, Sighting
from cephalo.detect.lateral.network.views import FIRST_LENS, SECOND_LENS, Lens, tally, view_of
from cephalo.detect.lateral.plates import Plate

KIND = "lateral-network"
SECOND_GRAPHS = ("second-head", "second-refiner")
_SURVEY_MM_PER_PIXEL = 0.7
_REACH_CELLS = 3.5
_HEAD_SHARE = 0.3


class Pair:
    """The whole-head network finds each point; the refiner's answer is averaged with it."""

    def __init__(self, atlas: Atlas, lens: Lens, head: bytes, refiner: bytes) -> None:
        self._atlas, self._lens = atlas, lens
        self._head, self._refiner = _session(head), _session(refiner)

    def look(self, plate: Plate, frame: Frame, view: View, centre: complex, convention: int) -> Sighting:
        """Run the whole-head network on any view."""
        votes = self._head.run(None, {"images": plate.seen(frame, view, centre)[None, None]})[0]
        voted = tally(self._by_convention(votes)[0, convention], _REACH_CELLS)
        return Sighting(centre + voted.points * view.mm_per_pixel, voted.spread * view.mm_per_pixel, voted.support)

    def sight(self, plate: Plate, frame: Frame, convention: int) -> Sighting:
        """Look at the head, where the frame says that it is."""
        return self.look(plate, frame, self._lens.head_view(self._atlas.shape), 0j, convention)

    def refine(self, plate: Plate, frame: Frame, sighting: Sighting, convention: int) -> Estimate:
        """Look closely around each point."""
        patch, subjects = self._lens.patch, np.arange(len(sighting.points), dtype=np.int64)
        inputs = {"images": plate.seen(frame, patch, sighting.points)[:, None], "subjects": subjects}
        votes = self._by_convention(self._refiner.run(None, inputs)[0])
        voted = tally(votes[subjects, convention, subjects], _REACH_CELLS)
        shifts = voted.points * patch.mm_per_pixel
        cues = [sighting.spread_mm + 0.05, voted.spread * patch.mm_per_pixel + 0.05, np.abs(shifts) + 0.5]
        return Estimate(sighting.points + (1 - _HEAD_SHARE) * shifts, np.transpose(cues))

    def opinion(self, plate: Plate, frame: Frame, convention: int) -> Estimate:
        """Sight and refine."""
        return self.refine(plate, frame, self.sight(plate, frame, convention), convention)

    def _by_convention(self, votes: NDArray[np.float32]) -> NDArray[np.float32]:
        return votes.reshape(len(votes), -1, len(self._atlas.ids), 3, *votes.shape[-2:])


class NetworkLocator:
    """A first pair of networks finds the head and its points. A model may hold a second pair, to average with."""

    def __init__(self, atlas: Atlas, graphs: Mapping[str, bytes]) -> None:
        self.atlas = atlas
        self.first = Pair(atlas, FIRST_LENS, graphs["head"], graphs["refiner"])
        self.second: Pair | None = None
        if graphs.keys() & set(SECOND_GRAPHS):
            self.second = Pair(atlas, SECOND_LENS, *(graphs[name] for name in SECOND_GRAPHS))

    def survey(self, plate: Plate, frame: Frame) -> Sighting:
        """Look over the whole image, given only a guess at the scale."""
        view = view_of(0.95 * plate.size / frame.pixels_per_mm, _SURVEY_MM_PER_PIXEL)
        return self.first.look(plate, frame, view, self.atlas.centre, 0)

    def sight(self, plate: Plate, frame: Frame, convention: int) -> Sighting:
        """Look at the head, where the frame says that it is."""
        return self.first.sight(plate, frame, convention)

    def refine(self, plate: Plate, frame: Frame, sighting: Sighting, convention: int) -> Estimate:
        """Look closely around each point."""
        first = self.first.refine(plate, frame, sighting, convention)
        return averaged(first, self.second.opinion(plate, frame, convention)) if self.second else first


def averaged(first: Estimate, second: Estimate) -> Estimate:
    """Meet halfway. The cues are the second opinion's, on which the errors were calibrated, widened by the way gone."""
    halfway = (first.points - second.points) / 2
    return Estimate(second.points + halfway, np.hypot(second.cues, np.abs(halfway)[:, None]))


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
