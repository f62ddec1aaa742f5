"""Two time points of one patient."""

from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from CephaloPredictLib import steps
from CephaloPredictLib.panel import controls, texts
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.panel.grid import Grid, Row, Tone
from CephaloPredictLib.scene.case import Case, Role

if TYPE_CHECKING:
    from cephalo.anatomy.superimposition import Change, PointShift
    from CephaloPredictLib.steps.analysis import Reading


class TimePointsSection:
    """The case on show is the later one. A row is tinted where the change is beyond the landmarks' error."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.box, form = controls.group(_("Two time points"), collapsed=True)
        self.earlier = controls.Choice(desk.act(self._lay_over))
        self.earlier.widget.toolTip = _("Another image of this patient that already has its landmarks")
        form.addRow(_("Lay over:"), self.earlier.widget)
        self.fit = controls.note()
        form.addRow(self.fit)
        self.changes = Grid([_("Measurement"), _("Before"), _("After"), _("Change")], 8)
        self.shifts = Grid([_("Point"), _("Forward"), _("Down"), _("Left"), _("Distance")], 8)
        form.addRow(self.changes.widget)
        form.addRow(self.shifts.widget)

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Offer the other cases of this kind, and show the changes."""
        others = [each for each in Case.all() if each != case and each.image and each.get(Role.MEASUREMENTS)]
        titles = {each.node: each.name for each in others if each.is_readable and each.is_ct == case.is_ct}
        self.earlier.show({None: _("Nothing"), **titles}, case.get(Role.EARLIER))
        comparison = reading.comparison
        self.changes.show([_change_row(each) for each in comparison.changes] if comparison else [])
        self.shifts.set_column(3, _("Left") if case.is_ct else "")
        self.shifts.show([_shift_row(each) for each in comparison.shifts] if comparison else [])
        text = _("Registered on {base}, which then lie {gap:.1f} mm apart. Tinted rows are beyond the error.")
        fit = text.format(base=", ".join(comparison.base), gap=comparison.residual_mm) if comparison else ""
        controls.show_note(self.fit, fit)

    def _lay_over(self, case: Case, earlier: object) -> None:
        if earlier:
            steps.pose.lay_over(case, Case(earlier))
        elif case.get(Role.EARLIER):
            steps.pose.put_back(case)
        self._desk.show(case)


def _change_row(change: "Change") -> Row:
    values = (texts.quantity(value, change.unit) for value in (change.before, change.after))
    difference = texts.quantity(change.difference, change.unit, change.error, signed=True)
    return Row(
        change.id, (change.id, *values, difference), Tone.NOTABLE if change.beyond_error else Tone.PLAIN, change.name
    )


def _shift_row(shift: "PointShift") -> Row:
    steps_mm = (texts.number(value, signed=True) for value in (shift.forward, shift.down, shift.left))
    distance = texts.quantity(shift.distance, "mm", shift.error)
    return Row(shift.id, (shift.id, *steps_mm, distance), Tone.NOTABLE if shift.beyond_error else Tone.PLAIN)
