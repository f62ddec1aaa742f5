"""Step 1 for a cohort: the two folders, and the batch."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import qt
from slicer.i18n import tr as _

from cephalo.anatomy.analyses import analyses
from CephaloPredictLib import packages
from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.file_choice import MODEL_FILES, FileChoice
from CephaloPredictLib.panel.status import Status
from CephaloPredictLib.preferences import Remembered
from CephaloPredictLib.scene import views
from CephaloPredictLib.scene.space import Node

if TYPE_CHECKING:
    from cephalo.flow.batch import BatchSummary
    from CephaloPredictLib.study.cohort import Cohort


class BatchSection:
    """`ended` is called when a batch has finished."""

    def __init__(self, status: Status, ended: Callable[[], None]) -> None:
        self._status, self._ended = status, ended
        self._analysis: str | None = None
        self._detector: str | None = None
        self.box, form = controls.group(_("1. Batch"))
        self.cases, self.out = controls.path_field(folders=True), controls.path_field(folders=True)
        form.addRow(_("Cases:"), self.cases)
        form.addRow(_("Output:"), self.out)
        self.analysis = FileChoice(Remembered.ANALYSES, "Analyses (*.toml)", status.guarded, self._choose_analysis)
        self.detector = FileChoice(Remembered.DETECTORS, MODEL_FILES, status.guarded, self._choose_detector)
        form.addRow(controls.row(self.analysis.widget, self.detector.widget))
        self.spacing = controls.number(2, 4, _(" mm a pixel"), unset=_("Pixel size from each file"))
        self.workers = controls.number(64, 0, _(" workers"), unset=_("Workers to suit this computer"))
        form.addRow(controls.row(self.spacing, self.workers))
        self.covariates = controls.path_field(folders=False)
        self.covariates.toolTip = _("A table with a column named case. Its other columns join the cohort's")
        form.addRow(_("Covariates:"), self.covariates)
        self.scheduler = qt.QLineEdit()
        self.scheduler.placeholderText = _("The address of a Dask scheduler, if any")
        form.addRow(_("Cluster:"), self.scheduler)
        self.reports = controls.check_box(_("A report for each case"))
        self.reports.checked = True
        self.run = controls.button(
            _("Run batch"), status.guarded(self._run), _("Goes on where it stopped, and picks up your corrections")
        )
        form.addRow(controls.row(self.reports, self.run))

    def refresh(self) -> None:
        """Offer the analyses and the detectors, the newly trained ones among them."""
        self.analysis.offer(
            {None: _("Default analysis"), **{each.id: each.title for each in analyses()}}, self._analysis
        )
        self.detector.offer({None: _("Default detector"), "trees": _("Decision trees")}, self._detector)

    def cohort(self) -> "Cohort":
        """Return the cohort that the fields name."""
        from cephalo.flow.settings import Settings
        from CephaloPredictLib.study.cohort import Cohort

        folder = controls.as_path(self.cases.currentPath, _("Choose the folder of cases."))
        out = controls.as_path(self.out.currentPath, _("Choose a folder for the output."))
        chosen = (self._analysis,) if self._analysis else ()
        return Cohort(
            folder, out, Settings(analyses=chosen, detector=self._detector, spacing_mm=controls.number_in(self.spacing))
        )

    def _choose_analysis(self, choice: str | None) -> None:
        self._analysis = choice

    def _choose_detector(self, choice: str | None) -> None:
        self._detector = choice

    def _run(self) -> None:
        cohort, scheduler = self.cohort(), self.scheduler.text.strip() or None
        covariates = controls.as_path(self.covariates.currentPath, "") if self.covariates.currentPath.strip() else None
        packages.NETWORK.offer()
        if self.reports.checked and packages.REPORT.offer():
            packages.SPREADSHEET.offer()
        packages.require_for_tables(covariates)
        if scheduler:
            packages.CLUSTER.require()
        workers = int(self.workers.value) or None
        work = cohort.run(workers=workers, scheduler=scheduler, covariates=covariates, reports=self.reports.checked)
        self._status.run(work, self._done)

    def _done(self, outcome: "tuple[BatchSummary, Node]") -> None:
        summary, table = outcome
        views.show_table(table)
        self._ended()
        text = _("Analysed {done} cases; {reused} stood from before, and {failed} failed.")
        counts = text.format(done=summary.done, reused=summary.reused, failed=len(summary.failures))
        self._status.say(" ".join((counts, *summary.warnings)), refusal=bool(summary.failures))
