"""Steering the slice, 3D, table and plot views. All through the scene, so it also works without a main window."""

import numpy as np
import slicer
from numpy.typing import ArrayLike

from CephaloPredictLib.scene.space import Node

_HEAD_DISTANCE_MM = 520.0


def show_volume(volume: Node, *, flat: bool) -> None:
    """Fill the views with a scan, or the red view alone with a radiograph."""
    layouts = slicer.vtkMRMLLayoutNode
    _arrange(layouts.SlicerLayoutOneUpRedSliceView if flat else layouts.SlicerLayoutFourUpView)
    slicer.util.setSliceViewerLayers(background=volume, foreground=None, label=None)
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        view.SetOrientationToDefault()
        if flat:
            view.RotateToVolumePlane(volume)
    fit_slices()


def fit_slices() -> None:
    """Fit each slice view to the image that it shows."""
    slicer.app.applicationLogic().FitSliceToAll(False, False)


def overlay(earlier: Node, later: Node) -> None:
    """Blend two time points in the slice views."""
    if all(image and image.IsA("vtkMRMLVolumeNode") for image in (earlier, later)):
        slicer.util.setSliceViewerLayers(background=earlier, foreground=later, foregroundOpacity=0.5)


def face_head(centre_ras: ArrayLike) -> None:
    """Look at a head from the front and a little from its right."""
    for view in slicer.util.getNodesByClass("vtkMRMLViewNode"):
        view.SetBoxVisible(False)
        view.SetAxisLabelsVisible(False)
    for camera in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        camera.SetFocalPoint(*np.asarray(centre_ras))
        camera.SetPosition(*(centre_ras + _HEAD_DISTANCE_MM * np.array([0.6, 0.8, 0.0])))
        camera.SetViewUp(0, 0, 1)
        camera.ResetClippingRange()


def go_to_point(markups: Node, index: int) -> None:
    """Bring a control point into every view."""
    logic = slicer.modules.markups.logic()
    logic.JumpSlicesToNthPointInMarkup(markups.GetID(), index, True)
    logic.FocusCamerasOnNthPointInMarkup(markups.GetID(), index)


def start_placing(markups: Node, index: int) -> None:
    """Let the next click in a view give this control point its position."""
    slicer.modules.markups.logic().SetActiveList(markups)
    markups.SetControlPointPlacementStartIndex(index)
    interaction = slicer.app.applicationLogic().GetInteractionNode()
    interaction.SetPlaceModePersistence(False)
    interaction.SetCurrentInteractionMode(interaction.Place)


def is_placing() -> bool:
    """Whether a click in a view would place a point."""
    interaction = slicer.app.applicationLogic().GetInteractionNode()
    return interaction.GetCurrentInteractionMode() == interaction.Place


def stop_placing() -> None:
    """Give the mouse back to the views."""
    slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()


def edit_segments(segmentation: Node, volume: Node) -> None:
    """Open Segment Editor on a segmentation."""
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.mrmlScene.GetSingletonNode("SegmentEditor", "vtkMRMLSegmentEditorNode")
    editor.SetAndObserveSegmentationNode(segmentation)
    if volume.IsA("vtkMRMLScalarVolumeNode"):
        editor.SetAndObserveSourceVolumeNode(volume)


def show_table(table: Node) -> None:
    """Show a table node beside the other views."""
    if layout := _layout():
        _arrange(slicer.modules.tables.logic().GetLayoutWithTable(layout.GetViewArrangement()))
    logic = slicer.app.applicationLogic()
    logic.GetSelectionNode().SetActiveTableID(table.GetID())
    logic.PropagateTableSelection()


def show_chart(chart: Node) -> None:
    """Show a plot beside the other views."""
    slicer.modules.plots.logic().ShowChartInLayout(chart)


def _layout() -> Node:
    return slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")


def _arrange(arrangement: int) -> None:
    # Slicer started without its main window has no layout.
    if layout := _layout():
        layout.SetViewArrangement(arrangement)
