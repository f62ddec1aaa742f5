"""Step 2 for a radiograph: the pixel size."""

from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from CephaloPredictLib import steps
from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.scene.case import Case

if TYPE_CHECKING:
    from CephaloPredictLib.steps.analysis import Reading


class CalibrationSection:
    """From the file, typed in, or from two points on the ruler."""

    def __init__(self, desk: Desk) -> None:
        self.box, form = controls.group(_("2. Calibration"))
        self.source = controls.note()
        form.addRow(self.source)
        self.spacing = controls.number(2, 4, " mm", unset=_("Not known"), slot=desk.act(self._set_spacing))
        self.spacing.singleStep = 0.01
        form.addRow(_("Pixel size:"), self.spacing)
        self.mark = controls.button(
            _("Mark two points"), desk.act(lambda case: steps.calibration.start_ruler(case)), _("Far apart is best")
        )
        self.length = controls.number(500, 1, _(" mm apart"))
        self.length.value = 40
        self.apply = controls.button(_("Calibrate"), desk.act(self._by_ruler))
        form.addRow(_("Ruler:"), controls.row(self.mark, self.length, self.apply))
        self.magnification = controls.number(2, 3, slot=desk.act(lambda case, by: steps.calibration.magnify(case, by)))
        self.magnification.minimum, self.magnification.singleStep = 1, 0.01
        self.magnification.toolTip = _("Lengths are divided by this: 1.1 for a film that enlarges by 10%")
        form.addRow(_("Magnification:"), self.magnification)

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Show the calibration and where it came from."""
        self.box.visible = not case.is_ct
        calibration = case.record.calibration
        controls.show_number(self.spacing, calibration.spacing_mm[0] if calibration else None)
        controls.show_number(self.magnification, calibration.magnification if calibration else None)
        self.magnification.enabled = bool(calibration and not calibration.at_patient)
        if calibration is None:
            self.source.text = _("Not calibrated: angles and ratios work, and lengths wait.")
            return
        sizes = " × ".join(f"{size:.4g}" for size in dict.fromkeys(calibration.spacing_mm))
        place = _("at the patient") if calibration.at_patient else _("at the detector")
        text = _("{sizes} mm a pixel, {place} ({source}).")
        self.source.text = text.format(sizes=sizes, place=place, source=calibration.source)

    def _set_spacing(self, case: Case, spacing_mm: float | None) -> None:
        steps.calibration.calibrate_by_spacing(case, spacing_mm, self.magnification.value)

    def _by_ruler(self, case: Case) -> None:
        steps.calibration.calibrate_by_ruler(case, self.length.value)
