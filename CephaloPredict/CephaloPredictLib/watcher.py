"""Keeps every case's tables and drawings in step with its points, whichever module is on show."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import qt
import slicer
import vtk

from cephalo.errors import InputError
from CephaloPredictLib import steps
from CephaloPredictLib.scene.case import Case, Role
from CephaloPredictLib.scene.space import Node

if TYPE_CHECKING:
    from CephaloPredictLib.steps.analysis import Reading

_MARKUPS = slicer.vtkMRMLMarkupsNode
_MOVED = slicer.vtkMRMLTransformableNode.TransformModifiedEvent
_EDITED = (_MARKUPS.PointModifiedEvent, _MARKUPS.PointAddedEvent, _MARKUPS.PointRemovedEvent, _MOVED)
# A plane turns without any point moving.
_TURNED = (vtk.vtkCommand.ModifiedEvent, _MARKUPS.PointModifiedEvent, _MOVED)
_SEGMENTS = slicer.vtkSegmentation
_PAINTED = (_SEGMENTS.SourceRepresentationModified, _SEGMENTS.SegmentModified, _SEGMENTS.SegmentRemoved, _MOVED)
_WATCHED = {
    Role.IMAGE: (_MOVED,),
    Role.LANDMARKS: _EDITED,
    Role.RULER: _EDITED,
    Role.MIDSAGITTAL: _TURNED,
    Role.CUT: _TURNED,
    Role.DEFECT: _PAINTED,
}


class Watcher:
    """Events only mark a case as stale. One refresh follows when Qt is next idle, and then the listeners are called."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[], None]] = []
        self.dragging = False
        self.drags = 0
        """How many times the user has taken hold of a point or a plane."""
        self._readings: dict[Case, Reading | InputError] = {}
        self._stale: set[Case] = set()
        self._observed: dict[tuple[Node, int], int] = {}
        self._refreshing = False
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self.refresh)
        scene = slicer.mrmlScene
        for event in (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent):
            scene.AddObserver(event, lambda *_: self.refresh_soon())
        interaction = slicer.app.applicationLogic().GetInteractionNode()
        interaction.AddObserver(interaction.InteractionModeChangedEvent, lambda *_: self.refresh_soon())

    def reading(self, case: Case) -> "Reading | InputError | None":
        """Return the case as of the last refresh, or why it cannot be measured."""
        return self._readings.get(case)

    def listen(self, listener: Callable[[], None]) -> None:
        """Call this after each refresh, the first one being now."""
        self.forget(listener)
        self._listeners.append(listener)
        self.refresh()

    def forget(self, listener: Callable[[], None]) -> None:
        """Stop calling a listener."""
        self._listeners = [each for each in self._listeners if each != listener]

    def refresh_soon(self) -> None:
        """Refresh once the change that is under way is complete."""
        if not self._refreshing:
            self._timer.start(0)

    def refresh(self) -> None:
        """Refresh what is stale, now."""
        if self._refreshing or slicer.mrmlScene.IsBatchProcessing():
            return
        self._refreshing = True
        try:
            self._timer.stop()
            self._refresh_cases()
        finally:
            self._refreshing = False
        for listener in self._listeners:
            listener()

    def _refresh_cases(self) -> None:
        for case in Case.all():
            if case.is_readable and not case.image and not case.get(Role.LANDMARKS):
                slicer.mrmlScene.RemoveNode(case.node)
        cases = Case.all()
        self._readings = {case: reading for case, reading in self._readings.items() if case in cases}
        stale, self._stale = {case.node for case in cases if case in self._stale or case not in self._readings}, set()
        # A later time point follows its earlier one, so it comes second.
        for case in sorted(cases, key=lambda each: bool(each.get(Role.EARLIER))):
            if case.node in stale or case.get(Role.EARLIER) in stale:
                before_drag = getattr(self._readings.get(case), "result", None) if self.dragging else None
                try:
                    self._readings[case] = steps.analysis.refresh(case, before_drag)
                except InputError as refusal:
                    self._readings[case] = refusal
        self._observe(cases)

    def _observe(self, cases: list[Case]) -> None:
        wanted: dict[tuple[Node, int], Callable[..., None]] = {}
        for case in cases:
            wanted[case.node, vtk.vtkCommand.ModifiedEvent] = self._marker(case)
            for role, events in _WATCHED.items():
                for node in case.each(role):
                    wanted |= {(node, event): self._marker(case) for event in events}
                    if node.IsA("vtkMRMLMarkupsNode"):
                        wanted[node, _MARKUPS.PointStartInteractionEvent] = self._marker(case, dragging=True)
                        wanted[node, _MARKUPS.PointEndInteractionEvent] = self._marker(case, dragging=False)
        for node, event in self._observed.keys() - wanted.keys():
            node.RemoveObserver(self._observed.pop((node, event)))
            # A node that was deleted in mid-drag never reports its end.
            self.dragging = False
        for node, event in wanted.keys() - self._observed.keys():
            self._observed[node, event] = node.AddObserver(event, wanted[node, event])

    def _marker(self, case: Case, dragging: bool | None = None) -> Callable[..., None]:
        def observer(*_: Any) -> None:
            self.dragging = self.dragging if dragging is None else dragging
            self.drags += bool(dragging)
            if not self._refreshing:
                self._stale.add(case)
            self.refresh_soon()

        return observer


@cache
def watcher() -> Watcher:
    """Return the one watcher that both modules share."""
    return Watcher()
