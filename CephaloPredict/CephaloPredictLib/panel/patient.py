"""The panel for one patient: its sections in order, and the button that runs them all."""

import qt
from slicer.i18n import tr as _

from cephalo.errors import InputError
from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.analysis import AnalysisSection
from CephaloPredictLib.panel.bone import BoneSection
from CephaloPredictLib.panel.calibration import CalibrationSection
from CephaloPredictLib.panel.defect import DefectSection
from CephaloPredictLib.panel.desk import Desk, Section
from CephaloPredictLib.panel.export import ExportSection
from CephaloPredictLib.panel.image import ImageSection
from CephaloPredictLib.panel.landmarks import LandmarksSection
from CephaloPredictLib.panel.prediction import PredictionSection
from CephaloPredictLib.panel.time_points import TimePointsSection
from CephaloPredictLib.scene.case import Case
from CephaloPredictLib.watcher import watcher


class PatientPanel:
    """It follows the scene only while it is on show, so that it never changes the views under another module."""

    def __init__(self, layout: controls.Widget) -> None:
        desk = self.desk = Desk()
        self.image, self.bone, self.calibration = ImageSection(desk), BoneSection(desk), CalibrationSection(desk)
        self.landmarks, self.analysis = LandmarksSection(desk), AnalysisSection(desk)
        self.prediction, self.defect = PredictionSection(desk), DefectSection(desk)
        self.time_points, self.export = TimePointsSection(desk), ExportSection(desk)
        self._later_steps: list[Section] = [
            *(self.bone, self.calibration, self.landmarks, self.analysis),
            *(self.prediction, self.defect, self.time_points, self.export),
        ]
        self.run_all = controls.button(
            _("Run all steps"), desk.act(self._run_all), _("Exports too, once a folder is chosen")
        )
        self.run_all.styleSheet = "font-weight: bold; padding: 6px"
        self.warnings = controls.warning_note()
        for widget in (self.image.box, self.run_all, desk.status.widget, self.warnings):
            layout.addWidget(widget)
        for section in self._later_steps:
            layout.addWidget(section.box)
        footer = controls.note(_("Research software, not a medical device. Check every point."))
        footer.alignment = qt.Qt.AlignHCenter
        layout.addWidget(footer)
        layout.addStretch(1)
        self.calibration.box.visible = False

    def enter(self) -> None:
        """Start following the scene."""
        watcher().listen(self.refresh)

    def leave(self) -> None:
        """Stop following the scene. Work that is under way goes on."""
        self.landmarks.review.stop_placing()
        watcher().forget(self.refresh)

    def close(self) -> None:
        """Stop for good."""
        self.leave()
        self.desk.close()

    def refresh(self) -> None:
        """Show the case as the watcher last read it."""
        self.image.follow_selector()
        case, reading = self.desk.case, self.desk.reading()
        self.run_all.enabled = bool(case) and not self.desk.status.job
        if case and reading is None:
            # The case has only just been started.
            watcher().refresh()
            return
        for section in self._later_steps:
            section.box.enabled = bool(case and reading)
        if case is None or reading is None or isinstance(reading, InputError):
            controls.show_note(self.warnings, str(reading or ""))
            self._hide_numbers()
            return
        for section in (self.image, *self._later_steps):
            section.refresh(case, reading)
        controls.show_note(self.warnings, *reading.obstacles, *reading.warnings)

    def _hide_numbers(self) -> None:
        grids = self.landmarks.review.grid, self.analysis.grid, self.prediction.grid, self.defect.figures
        for grid in (*grids, self.time_points.changes, self.time_points.shifts):
            grid.show([])
        notes = self.landmarks.review.summary, self.landmarks.review.definition, self.analysis.detail
        for note in (*notes, self.prediction.note, self.prediction.harmony, self.time_points.fit):
            controls.show_note(note)

    def _run_all(self, case: Case) -> None:
        def then() -> None:
            case.update(shows_prediction=True)
            if case.record.export_folder.strip():
                self.export.write(case)

        self.landmarks.trace(case, then)
