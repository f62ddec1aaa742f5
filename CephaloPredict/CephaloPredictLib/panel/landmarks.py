"""Step 3: suggesting the landmarks, or bringing them in, and reviewing them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import slicer
from slicer.i18n import tr as _

from CephaloPredictLib import packages, steps
from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.panel.file_choice import MODEL_FILES, FileChoice
from CephaloPredictLib.panel.review import Review
from CephaloPredictLib.preferences import Remembered
from CephaloPredictLib.scene.case import Case

if TYPE_CHECKING:
    from CephaloPredictLib.steps.analysis import Reading

_LANDMARK_FILES = "Landmarks (*.json *.fcsv *.csv *.txt *.xlsx);;All files (*)"


class LandmarksSection:
    """A detector is never needed: the review can place every point by hand."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.box, form = controls.group(_("3. Landmarks"))
        self.detector = FileChoice(Remembered.DETECTORS, MODEL_FILES, desk.status.guarded, self._choose_detector)
        self.suggest = controls.button(_("Suggest"), desk.act(self.trace), _("The points that you reviewed stay"))
        self.import_files = controls.button(_("Import…"), desk.act(self._import), _("From one file or several"))
        form.addRow(controls.row(self.detector.widget, self.suggest, self.import_files))
        self.review = Review(desk)
        form.addRow(self.review.widget)

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Show the detectors for this kind of image, and the points."""
        lateral = {None: _("Best detector"), "trees": _("Decision trees")}
        self.detector.offer({None: _("Shipped detector")} if case.is_ct else lateral, case.record.detector)
        self.review.refresh(case, reading)

    def trace(self, case: Case, then: Callable[[], None] = lambda: None) -> None:
        """Run the detector in a worker."""
        if not case.is_ct and case.record.detector != "trees":
            packages.NETWORK.offer()

        def done(_none: None) -> None:
            self._desk.face(case)
            then()

        self._desk.run(case, steps.tracing.trace(case), done)

    def _choose_detector(self, choice: str | None) -> None:
        if case := self._desk.case:
            steps.tracing.choose_detector(case, choice)

    def _import(self, case: Case) -> None:
        paths = controls.ask_files(_("Import landmarks"), _LANDMARK_FILES)
        if not paths:
            return
        packages.require_for_tables(*paths)
        read, reviewed = steps.review.read_files(case, paths), steps.review.current_points(case).reviewed
        lost = [label for label in reviewed if label in read.located or label in read.reviewed]
        question = _("Replace the points that you have reviewed ({labels})?").format(labels=", ".join(lost))
        if not lost or slicer.util.confirmOkCancelDisplay(question, "CephaloPredict"):
            steps.review.adopt(case, read)
