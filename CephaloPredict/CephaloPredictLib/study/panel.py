"""The panel for a cohort."""

from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.panel.grid import TableGrid
from CephaloPredictLib.panel.status import Status
from CephaloPredictLib.scene import views
from CephaloPredictLib.study import findings
from CephaloPredictLib.study.batch import BatchSection
from CephaloPredictLib.study.cases import CasesSection
from CephaloPredictLib.study.models import AgreementSection, TrainingSection
from CephaloPredictLib.watcher import watcher

if TYPE_CHECKING:
    from cephalo.flow.study import Outcome


class FindingsSection:
    """The last outcome of training, comparing or agreement."""

    def __init__(self, status: Status) -> None:
        self._outcome: Outcome | None = None
        self.box, form = controls.group(_("Findings"))
        self.summary, self.grid = controls.note(), TableGrid(10)
        self.plot = controls.Choice(status.guarded(self._plot))
        self.open_report = controls.button(_("Open report"), status.guarded(self._open_report))
        form.addRow(self.summary)
        form.addRow(self.grid.widget)
        form.addRow(_("Plot:"), controls.row(self.plot.widget, self.open_report))
        self.box.visible = False

    def show(self, outcome: "Outcome", name: str) -> None:
        """Show an outcome here, and as tables and a plot in the scene."""
        self._outcome, self.box.visible = outcome, True
        controls.show_note(self.summary, outcome.summary, *outcome.warnings)
        self.grid.show_table(*outcome.table)
        findings.table_of(outcome, name)
        plots = sorted(findings.plottable(outcome), key=lambda plot: plot[1] == "mean")
        self.plot.show({plot: ", ".join(filter(None, plot)) for plot in plots})
        self.open_report.enabled = bool(outcome.file and outcome.file.suffix == ".html")
        self._plot(plots[0])

    def _plot(self, choice: tuple[str, str]) -> None:
        if self._outcome:
            views.show_chart(findings.chart_of(self._outcome, *choice))

    def _open_report(self) -> None:
        if self._outcome and self._outcome.file:
            controls.open_file(self._outcome.file)


class StudyPanel:
    """Its work is on files, so a batch or a training goes on when the scene is closed."""

    def __init__(self, layout: controls.Widget) -> None:
        desk = self.desk = Desk()
        self.batch = BatchSection(desk.status, lambda: self.cases.list_cases())
        self.cases: CasesSection = CasesSection(desk, self.batch.cohort)
        self.findings = FindingsSection(desk.status)
        self.training = TrainingSection(desk.status, self.batch, self.findings.show)
        self.agreement = AgreementSection(desk.status, self.batch, self.findings.show)
        layout.addWidget(desk.status.widget)
        for section in (self.batch, self.cases, self.training, self.agreement, self.findings):
            layout.addWidget(section.box)
        layout.addStretch(1)
        watcher().listen(self.cases.save)

    def enter(self) -> None:
        """Start following the scene."""
        watcher().listen(self.refresh)

    def leave(self) -> None:
        """Stop following the scene. Work that is under way goes on, and corrected points are still saved."""
        self.cases.review.stop_placing()
        watcher().forget(self.refresh)

    def close(self) -> None:
        """Stop for good."""
        self.leave()
        watcher().forget(self.cases.save)
        self.desk.close()

    def refresh(self) -> None:
        """Show the cohort as it stands."""
        self.batch.refresh()
        self.cases.refresh()
