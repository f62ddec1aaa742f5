"""Step 1: which image, and whose."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slicer.i18n import tr as _

from cephalo.anatomy.landmarks import Modality
from cephalo.anatomy.patient import Sex
from cephalo.errors import InputError
from CephaloPredictLib import steps
from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.scene.case import Case
from CephaloPredictLib.scene.space import Node
from CephaloPredictLib.watcher import watcher

if TYPE_CHECKING:
    from CephaloPredictLib.steps.analysis import Reading


class ImageSection:
    """The selector follows the case on show, and the case follows the selector."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._followed: Node = None
        guarded = desk.status.guarded
        self.box, form = controls.group(_("1. Image"))
        self.selector = controls.node_selector(
            ["vtkMRMLVolumeNode", "vtkMRMLModelNode"], lambda node: watcher().refresh_soon()
        )
        form.addRow(_("Image:"), self.selector)
        self.open_file = controls.button(
            _("Open file…"),
            guarded(lambda: self._open(controls.ask_file(_("Open a scan, a mesh, a DICOM zip or a radiograph")))),
            _("Reads it as the cephalo command does, with the same checks and warnings"),
        )
        self.open_folder = controls.button(
            _("DICOM folder…"),
            guarded(lambda: self._open(controls.ask_folder(_("Open a DICOM folder")))),
            _("Picks the head's series by its content"),
        )
        self.demo_head = controls.button(_("Demo head"), guarded(lambda: self._demo(Modality.CT)), _("Synthetic"))
        self.demo_radiograph = controls.button(
            _("Demo film"), guarded(lambda: self._demo(Modality.LATERAL)), _("A synthetic lateral cephalogram")
        )
        form.addRow(controls.row(self.open_file, self.open_folder, self.demo_head, self.demo_radiograph))
        self.kind = controls.note()
        form.addRow(self.kind)
        self.age = controls.number(
            110, 1, _(" years"), unset=_("Age not given"), slot=desk.act(lambda case, age: _tell(case, age_years=age))
        )
        self.sex = controls.Choice(desk.act(lambda case, sex: _tell(case, sex=sex)))
        self._patient_row = controls.row(self.age, self.sex.widget)
        form.addRow(_("Patient:"), self._patient_row)

    def follow_selector(self) -> None:
        """Turn to the selected image, or select the image that was turned to."""
        drawings = [node.GetID() for case in Case.all() for node in case.made_nodes() if node.IsA("vtkMRMLModelNode")]
        if drawings != list(self.selector.sortFilterProxyModel().hiddenNodeIDs):
            self.selector.sortFilterProxyModel().hiddenNodeIDs = drawings
        shown, selected = self._desk.case and self._desk.case.image, self.selector.currentNode()
        if shown and shown is not self._followed:
            self.selector.setCurrentNode(shown)
        elif selected is not shown:
            try:
                self._desk.show(selected and steps.opening.case_of_image(selected))
            except InputError as refusal:
                self._desk.show(None)
                self._desk.status.say(str(refusal), refusal=True)
        self._followed = self._desk.case and self._desk.case.image
        self._patient_row.enabled = bool(self._followed)
        if not self._followed:
            self.kind.text = _("Open a head CT or a lateral cephalogram, or try the demo.")

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Show what kind of image it is, and the patient's age and sex."""
        is_mesh = case.image.IsA("vtkMRMLModelNode")
        kind = _("The mesh of a skull.") if is_mesh else _("A scan.") if case.is_ct else _("A lateral radiograph.")
        self.kind.text = kind
        controls.show_number(self.age, case.record.patient.age_years)
        self.sex.show({None: _("Sex not given"), Sex.FEMALE: _("Female"), Sex.MALE: _("Male")}, case.record.patient.sex)

    def _open(self, path: Path | None) -> None:
        if path:
            self._desk.status.run(steps.opening.open_path(path), self._desk.show, still_wanted=lambda: True)

    def _demo(self, modality: Modality) -> None:
        self._desk.show(steps.opening.open_demo(modality))


def _tell(case: Case, **facts: Any) -> None:
    case.update(patient=replace(case.record.patient, **facts))
