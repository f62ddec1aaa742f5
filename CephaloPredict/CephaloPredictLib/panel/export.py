"""Step 6: the report and the other files."""

from typing import TYPE_CHECKING

import slicer
from slicer.i18n import tr as _

from CephaloPredictLib import packages, steps
from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.scene.case import Case

if TYPE_CHECKING:
    from CephaloPredictLib.steps.analysis import Reading


class ExportSection:
    """Each case has its own folder, so that one patient's files never replace another's."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.box, form = controls.group(_("6. Export"))
        self.folder = controls.path_field(folders=True, slot=desk.keep("export_folder"))
        form.addRow(_("Folder:"), self.folder)
        self.identifiers = controls.check_box(_("Name the patient in the report"))
        self.export = controls.button(
            _("Export"), desk.act(self.write), _("The report, tables, landmarks and surfaces")
        )
        self.open_report = controls.button(_("Open report"), desk.act(self._open_report))
        form.addRow(controls.row(self.identifiers, self.export, self.open_report))

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Show the case's folder."""
        controls.show_path(self.folder, case.record.export_folder)
        self.export.enabled = bool(reading.result)
        self.open_report.enabled = bool(case.record.export_folder)

    def write(self, case: Case, *, overwrite: bool = False) -> None:
        """Write the files in a worker, and ask before corrected landmarks in the folder are replaced."""
        folder = controls.as_path(case.record.export_folder, _("Choose a folder to export to."))
        left_out = [feature.name for feature in (packages.REPORT, packages.SPREADSHEET) if not feature.offer()]

        def done(conflict: str | None) -> None:
            if conflict is None:
                lacking = [_("{feature} is left out, for want of its packages.").format(feature=at) for at in left_out]
                self._desk.status.say(" ".join((_("Exported to {folder}.").format(folder=folder), *lacking)))
            elif slicer.util.confirmOkCancelDisplay(f"{conflict}\n\n{_('Replace them?')}", "CephaloPredict"):
                self.write(case, overwrite=True)

        work = steps.export.export(case, folder, identifiers=self.identifiers.checked, overwrite=overwrite)
        self._desk.run(case, work, done)

    def _open_report(self, case: Case) -> None:
        controls.open_file(controls.as_path(case.record.export_folder, "") / "report.html")
