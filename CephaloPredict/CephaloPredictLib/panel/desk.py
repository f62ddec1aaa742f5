"""What the sections of a panel share: the case on show, and the way to act on it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import slicer

from cephalo.errors import InputError
from CephaloPredictLib.jobs import Work
from CephaloPredictLib.panel import controls
from CephaloPredictLib.panel.status import Status
from CephaloPredictLib.scene import views
from CephaloPredictLib.scene.case import Case, Role
from CephaloPredictLib.watcher import watcher

if TYPE_CHECKING:
    from CephaloPredictLib.steps.analysis import Reading


class Section(Protocol):
    """One collapsible part of a panel."""

    box: controls.Widget

    def refresh(self, case: Case, reading: "Reading") -> None:
        """Show a case."""


class Desk:
    """Every action ends in a refresh of the scene and then of the panel, so no section updates another."""

    def __init__(self) -> None:
        self._case: Case | None = None
        self.status = Status()
        scene = slicer.mrmlScene
        self._observers = [
            scene.AddObserver(scene.StartCloseEvent, lambda *_: self.status.cancel_if_for_scene()),
            scene.AddObserver(scene.NodeRemovedEvent, lambda *_: self.status.cancel_if_unwanted()),
        ]

    @property
    def case(self) -> Case | None:
        """The case on show, while it is in the scene."""
        return self._case if self._case and self._case.in_scene else None

    def close(self) -> None:
        """Stop listening to the scene, and end any work."""
        for observer in self._observers:
            slicer.mrmlScene.RemoveObserver(observer)
        self.status.close()

    def act(self, action: Callable[..., Any]) -> controls.Slot:
        """Make a slot that calls `action` with the case on show, and then the control's own arguments."""
        return self.status.guarded(lambda *arguments: self.case and action(self.case, *arguments))

    def keep(self, field: str) -> controls.Slot:
        """Make a slot that stores a control's value in the case's record."""
        return self.act(lambda case, value: case.update(**{field: value}))

    def run(self, case: Case, work: Work, done: Callable[[Any], None] = lambda value: None) -> None:
        """Do long work for a case, for as long as the case is in the scene."""

        def ended(value: Any) -> None:
            done(value)
            if case != self.case:
                # The user has turned to another patient, so what this one gains stays out of the views.
                watcher().refresh()
                case.set_shown(False)

        self.status.run(work, ended, lambda: case.in_scene)

    def reading(self) -> "Reading | InputError | None":
        """Return the case on show as it stands, or why it cannot be measured."""
        return watcher().reading(self.case) if self.case else None

    def show(self, case: Case | None) -> None:
        """Turn to a case: fill the views with it, and hide every other but its earlier time point."""
        self._case = case
        if case is None:
            return
        for other in Case.all():
            if other.image:
                other.set_shown(other == case or other.node is case.get(Role.EARLIER))
        if case.image.IsA("vtkMRMLVolumeNode"):
            views.show_volume(case.image, flat=not case.is_ct)
        if earlier := case.get(Role.EARLIER):
            views.overlay(Case(earlier).image, case.image)
        self.face(case)

    def face(self, case: Case) -> None:
        """Aim the 3D view at the bone of the scan on show, or at the whole scan."""
        if case == self.case and case.is_ct:
            bounds = [0.0] * 6
            (case.get(Role.BONE) or case.image).GetRASBounds(bounds)
            views.face_head(np.reshape(bounds, (3, 2)).mean(axis=1))
