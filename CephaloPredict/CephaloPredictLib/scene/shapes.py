"""Surfaces, lines and planes in the scene. What goes in and comes out is in the case's space."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import slicer
import vtk
from numpy.typing import ArrayLike

from cephalo.anatomy.motions import transformed
from cephalo.anatomy.planes import Plane
from CephaloPredictLib.scene.case import Case, Role
from CephaloPredictLib.scene.space import FLIP, Node, flipped, inverse

if TYPE_CHECKING:
    from cephalo.io.meshes import Surface

Colour = tuple[float, float, float]
_SEE_THROUGH = "CephaloPredict.SeeThrough"


def show_lines(case: Case, role: Role, polylines: Iterable[ArrayLike], colour: Colour, width: int = 2) -> None:
    """Draw polylines in 3D, and over the image in the slice views."""
    model = case.ensure(role, "vtkMRMLModelNode")
    to_local = FLIP @ case.attach(model)
    points, cells, polydata = vtk.vtkPoints(), vtk.vtkCellArray(), vtk.vtkPolyData()
    for polyline in polylines:
        indices = [points.InsertNextPoint(point) for point in transformed(to_local, np.asarray(polyline)).tolist()]
        cells.InsertNextCell(len(indices), indices)
    polydata.SetPoints(points)
    polydata.SetLines(cells)
    if display := _new_display(model, colour):
        # A line in the slice's own plane has no intersection with it.
        display.SetSliceDisplayModeToProjection()
        display.SetSliceIntersectionThickness(width)
        display.SetLineWidth(width)
        display.SetLighting(False)
    model.SetAndObservePolyData(polydata)


def show_surface(case: Case, model: Node, surface: "Surface", colour: Colour, opacity: float) -> None:
    """Show a surface in the 3D view, and its outline in the slice views."""
    if display := _new_display(model, colour):
        display.SetOpacity(opacity)
    model.SetAndObservePolyData(shaded_polydata(surface.moved(case.attach(model))))


def see_through_bone(case: Case, wanted: bool) -> None:
    """Make the bone translucent while something is drawn inside it. In between, the user's own opacity stays."""
    display = case.get(Role.BONE) and case.get(Role.BONE).GetDisplayNode()
    if display and wanted != (display.GetAttribute(_SEE_THROUGH) == "yes"):
        display.SetAttribute(_SEE_THROUGH, "yes" if wanted else "no")
        display.SetOpacity3D(0.45 if wanted else 1.0)


def shaded_polydata(surface: "Surface") -> vtk.vtkPolyData:
    """Return a surface in RAS, with normals."""
    from vtk.util.numpy_support import numpy_to_vtk

    from cephalo.io.meshes import to_polydata

    in_ras = surface.moved(FLIP)
    polydata = to_polydata(in_ras)
    polydata.GetPointData().SetNormals(numpy_to_vtk(in_ras.normals().astype(np.float32), deep=True))
    return polydata


def _new_display(model: Node, colour: Colour) -> Node | None:
    """Give a model its look the first time only, so that the user's own changes to it stay."""
    if model.GetDisplayNode():
        return None
    model.CreateDefaultDisplayNodes()
    display = model.GetDisplayNode()
    display.SetColor(colour)
    display.SetVisibility2D(True)
    # A point dragged in the 3D view must land on bone, not on a drawing.
    model.SetSelectable(False)
    return display


def show_plane(case: Case, node: Node, plane: Plane, colour: Colour, size_mm: float) -> None:
    """Put a plane markup in place. A new one is locked."""
    case.attach(node)
    with slicer.util.NodeModify(node):
        if not node.GetNumberOfControlPoints():
            node.CreateDefaultDisplayNodes()
            node.SetPlaneType(node.PlaneTypePointNormal)
            node.SetSizeMode(node.SizeModeAbsolute)
            node.SetSize(size_mm, size_mm)
            display = node.GetDisplayNode()
            display.SetSelectedColor(colour)
            display.SetFillOpacity(0.12)
            display.SetLineThickness(0.08)
            display.SetPropertiesLabelVisibility(False)
            display.SetScaleHandleVisibility(False)
            display.SetRotationHandleVisibility(True)
            display.SetTranslationHandleVisibility(True)
            set_adjustable(node, False)
        node.SetCenter(flipped(plane.origin))
        node.SetNormal(flipped(plane.normal))
        node.SetNthControlPointVisibility(0, False)


def set_adjustable(plane: Node, adjustable: bool) -> None:
    """Show or hide the handles that move and turn a plane."""
    plane.SetLocked(not adjustable)
    plane.GetDisplayNode().SetHandlesInteractive(adjustable)
    plane.GetDisplayNode().SetNormalVisibility(adjustable)


def read_plane(case: Case, node: Node) -> Plane:
    """Return where a plane markup stands."""
    to_case = inverse(case.to_world)
    origin = transformed(to_case, flipped(node.GetCenterWorld()))
    return Plane(tuple(origin.tolist()), tuple((to_case[:3, :3] @ flipped(node.GetNormalWorld())).tolist()))
