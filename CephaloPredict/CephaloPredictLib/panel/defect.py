"""For a scan: marking diseased bone, and filling it."""

from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from CephaloPredictLib import steps
from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.panel.grid import TableGrid
from CephaloPredictLib.scene import views
from CephaloPredictLib.scene.case import Case, Role
from CephaloPredictLib.scene.tables import read_cells

if TYPE_CHECKING:
    from CephaloPredictLib.steps.analysis import Reading


class DefectSection:
    """A reconstruction leaves the scene as soon as a point or a cut moves."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.box, form = controls.group(_("Defect and reconstruction"), collapsed=True)
        self.state = controls.note()
        form.addRow(self.state)
        tip = _("Adds two planes to move by their handles. The bone between them is the defect")
        self.cut_left = controls.button(_("Cut left"), desk.act(lambda case: steps.defect.add_cuts(case, "L")), tip)
        self.cut_right = controls.button(_("Cut right"), desk.act(lambda case: steps.defect.add_cuts(case, "R")), tip)
        self.paint = controls.button(
            _("Paint…"),
            desk.act(lambda case: views.edit_segments(steps.defect.add_segment(case), case.image)),
            _("Opens Segment Editor on a segment for the defect"),
        )
        self.clear = controls.button(_("Clear"), desk.act(lambda case: steps.defect.clear(case)))
        form.addRow(controls.row(self.cut_left, self.cut_right, self.paint, self.clear))
        self.reconstruct = controls.button(
            _("Reconstruct"), desk.act(self._reconstruct), _("By mirroring, and by the shape model")
        )
        form.addRow(self.reconstruct)
        self.figures = TableGrid(12)
        form.addRow(self.figures.widget)

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Show what is marked, and the figures of the missing piece."""
        self.box.visible = case.is_ct
        marked = bool(case.get(Role.CUT) or case.get(Role.DEFECT))
        inside = ", ".join(reading.result.in_defect if reading.result else ()) or _("none")
        if marked:
            text = _("Nothing inside the defect is measured or fitted to. Points inside: {labels}.").format(
                labels=inside
            )
        else:
            text = _("No defect is marked. Bone that is already gone can be filled without one.")
        controls.show_note(self.state, text, *(case.record.reconstruction_warnings if case.get(Role.PIECE) else ()))
        self.clear.enabled = marked
        self.figures.show_table(*read_cells(case.get(Role.RECONSTRUCTION)))

    def _reconstruct(self, case: Case) -> None:
        self._desk.run(case, steps.mandible.reconstruct(case))
