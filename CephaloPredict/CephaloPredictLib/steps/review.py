"""What the user decides about single points."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from slicer.i18n import tr as _

from cephalo.anatomy.landmarks import Landmark, Landmarks, Modality, Origin
from cephalo.errors import InputError
from CephaloPredictLib import steps
from CephaloPredictLib.scene import points, views
from CephaloPredictLib.scene.case import Case, Role
from CephaloPredictLib.scene.space import Node

_OFF_THE_BONE = ("S",)


def current_points(case: Case) -> Landmarks:
    """Return the points as they lie this moment."""
    return points.read_points(case)


def go_to(case: Case, label: str) -> None:
    """Take the views to a point, if it has a position."""
    markups = case.get(Role.LANDMARKS)
    if label in points.read_points(case).located:
        views.go_to_point(markups, points.point_indices(markups)[label])


def accept(case: Case, label: str) -> None:
    """Make a suggested point the user's own, where it lies."""
    point = points.read_points(case).get(label, Landmark())
    if point.position is None:
        raise InputError(_("{label} has no position yet: place it, or skip it.").format(label=label))
    _set(case, label, Landmark(point.position, Origin.PLACED))


def skip(case: Case, label: str) -> None:
    """Leave a point out, along with every measurement that needs it."""
    _set(case, label, Landmark(skipped=True))


def reset(case: Case, label: str) -> None:
    """Go back to the suggestion, or to no position where there was none."""
    _set(case, label, points.suggestions(case).get(label, Landmark()))


def start_placing(case: Case, label: str) -> None:
    """Let the next click in a view place this point."""
    markups = _set(case, label, Landmark())
    views.start_placing(markups, points.point_indices(markups)[label])


def snap(case: Case, label: str) -> Landmarks:
    """Move a placed point onto the nearest bone, unless by its definition it lies off the surface.

    Returns the points as they then lie.
    """
    from cephalo.segment.surfaces import snap_to_bone
    from CephaloPredictLib.scene.bones import read_bone

    position, bone = points.read_points(case)[label].position, read_bone(case)
    if bone and position and label not in _OFF_THE_BONE:
        _set(case, label, Landmark.at(snap_to_bone(bone, position)))
    return points.read_points(case)


def restore(case: Case, earlier: Landmarks) -> None:
    """Put every point back as it was."""
    added = {label: Landmark() for label in points.read_points(case) if label not in earlier}
    points.write_points(case, earlier.calibrated(case.record.calibration).with_points(added))


def with_fresh_estimates(landmarks: Landmarks) -> Landmarks:
    """Estimate a tracing's estimated points afresh, from the others as they now lie."""
    if landmarks.modality is Modality.CT or not any(point.origin is Origin.ESTIMATED for point in landmarks.values()):
        return landmarks
    from cephalo.detect.lateral.completion import complete_tracing

    fresh = complete_tracing(landmarks)
    return landmarks.with_points({at: fresh[at] for at, old in landmarks.items() if old.origin is Origin.ESTIMATED})


def read_files(case: Case, paths: Sequence[Path]) -> Landmarks:
    """Read landmark files as points on this case's image."""
    from cephalo.io.landmarks import read_landmarks
    from cephalo.io.raw_points import FILE_MILLIMETRES, with_pixel_size

    read, calibration = read_landmarks(*paths), case.record.calibration
    if read.modality is not case.record.modality:
        kind = _("a CT") if read.modality is Modality.CT else _("a radiograph")
        raise InputError(_("These points are from {kind}, and {name} is not one.").format(kind=kind, name=case.name))
    if calibration:
        return with_pixel_size(read, calibration)
    if read.calibration == FILE_MILLIMETRES:
        raise InputError(_("These points are in millimetres: calibrate the radiograph first."))
    return read


def adopt(case: Case, landmarks: Landmarks) -> None:
    """Take these points over the case's own. A tracing brings its calibration to a radiograph that has none."""
    from cephalo.flow.tracing import corrected

    if landmarks.calibration and not case.record.calibration:
        steps.calibration.calibrate(case, landmarks.calibration)
    decided = {label: point for label, point in landmarks.items() if point.position or point.skipped}
    marked = points.read_points(case)
    # The case's other points are dropped if these lie in another frame.
    merged = corrected(replace(marked, warnings=()), replace(landmarks, points=decided))
    if suggested := {label: point for label, point in decided.items() if not point.reviewed}:
        points.remember_suggestions(case, replace(marked, points=points.suggestions(case) | suggested))
    case.update(tracing_warnings=(*dict.fromkeys((*case.record.tracing_warnings, *merged.warnings)),))
    points.write_points(case, replace(marked, points=dict.fromkeys((*marked, *landmarks), Landmark()) | dict(merged)))


def _set(case: Case, label: str, point: Landmark) -> Node:
    return points.write_points(case, points.read_points(case).with_points({label: point}))
