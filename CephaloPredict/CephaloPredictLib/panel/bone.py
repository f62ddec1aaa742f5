"""Step 2 for a scan: the bone, and how it is cleaned up."""

from typing import TYPE_CHECKING

import slicer
from slicer.i18n import tr as _

from cephalo.anatomy.patient import Bite
from CephaloPredictLib import steps
from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.desk import Desk
from CephaloPredictLib.scene import views
from CephaloPredictLib.scene.case import Case, Role
from CephaloPredictLib.watcher import watcher

if TYPE_CHECKING:
    from CephaloPredictLib.steps.analysis import Reading


class BoneSection:
    """The options apply at the next run."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.box, form = controls.group(_("2. Bone"), collapsed=True)
        self.box.connect("contentsCollapsed(bool)", lambda collapsed: watcher().refresh_soon())
        self.threshold = controls.number(65535, 1, unset=_("Automatic"), slot=self._option("threshold"))
        self.threshold.minimum, self.threshold.singleStep = -4096, 10
        self.own_threshold = controls.check_box(_("Set by hand"), desk.act(self._take_threshold))
        form.addRow(_("Threshold:"), controls.row(self.threshold, self.own_threshold))
        self.smoothing = controls.number(3, 1, " mm", slot=self._option("smoothing_mm"))
        self.smoothing.singleStep = 0.1
        form.addRow(_("Smoothing:"), self.smoothing)
        switches = {
            "remove_streaks": (_("Remove streaks"), _("The bright rays from metal in the teeth")),
            "remove_islands": (_("Remove islands"), _("Small pieces that touch no other bone")),
            "targeted_smoothing": (_("Smooth near metal"), _("Stronger smoothing around metal only")),
        }
        self.switches = {
            name: controls.check_box(text, self._option(name), tip) for name, (text, tip) in switches.items()
        }
        form.addRow(controls.row(*self.switches.values()))
        self.segment = controls.button(_("Segment bone"), desk.act(self._segment))
        self.edit = controls.button(
            _("Edit…"),
            desk.act(lambda case: views.edit_segments(case.get(Role.BONE), case.image)),
            _("Opens Segment Editor. Once you have edited it, the segmentation is used as it stands"),
        )
        form.addRow(controls.row(self.segment, self.edit))
        self.selector = controls.node_selector(["vtkMRMLSegmentationNode"], None, _("None yet"))
        self.selector.connect(
            "nodeActivated(vtkMRMLNode*)", desk.act(lambda case, node: steps.tracing.use_bone(case, node))
        )
        self.selector.toolTip = _("Choose a segmentation of your own to have it used as it stands")
        form.addRow(_("Segmentation:"), self.selector)
        self.bite = controls.Choice(desk.keep("stated_bite"))
        self.bite.widget.toolTip = _("Unless the teeth meet, no finding relates the jaw to the skull")
        form.addRow(_("Bite:"), self.bite.widget)

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Show the options, and what the last run found."""
        self.box.visible = case.is_ct
        # The options' defaults come with scipy and SimpleITK, which the panel's opening does not wait for.
        if not case.is_ct or self.box.collapsed:
            return
        record = case.record
        options = steps.tracing.bone_options(case)
        self.own_threshold.checked = self.threshold.enabled = options.threshold is not None
        controls.show_number(self.threshold, record.found_threshold if options.threshold is None else options.threshold)
        controls.show_number(self.smoothing, options.smoothing_mm)
        for name, switch in self.switches.items():
            switch.checked = getattr(options, name)
        self.selector.setCurrentNode(case.get(Role.BONE))
        self.edit.enabled = bool(case.get(Role.BONE))
        bites = {Bite.CLOSED: _("Teeth in contact"), Bite.OPEN: _("Teeth apart"), Bite.TOOTHLESS: _("No teeth")}
        found = _("As found: {bite}").format(bite=bites.get(record.found_bite, _("not known")).lower())
        self.bite.show({None: found, **bites}, record.stated_bite)

    def _option(self, name: str) -> controls.Slot:
        return self._desk.act(lambda case, value: steps.tracing.set_bone_options(case, **{name: value}))

    def _take_threshold(self, case: Case, by_hand: bool) -> None:
        steps.tracing.set_bone_options(case, threshold=(case.record.found_threshold or 300.0) if by_hand else None)

    def _segment(self, case: Case) -> None:
        if steps.tracing.has_users_bone(case):
            question = _("You have edited or chosen this segmentation. Make a new one? Yours stays in the scene.")
            if not slicer.util.confirmOkCancelDisplay(question, "CephaloPredict"):
                return
            case.get(Role.BONE).SetDisplayVisibility(False)
            steps.tracing.use_bone(case, None)
        self._desk.run(case, steps.tracing.trace(case, landmarks=False), lambda _none: self._desk.face(case))
