"""From the landmarks as they lie to everything that follows from them. This runs at each step of a drag."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from slicer.i18n import tr as _

from cephalo.anatomy.analyses import Analysis, analysis, default_analysis
from cephalo.anatomy.drawing import outlines, strokes_of
from cephalo.anatomy.figure import FRANKFORT, MIDSAGITTAL
from cephalo.anatomy.landmarks import Landmark, Landmarks
from cephalo.anatomy.planes import Plane
from cephalo.anatomy.superimposition import Superimposition
from cephalo.errors import InputError
from cephalo.flow.results import predictions_of, result_of, sound_landmarks
from cephalo.flow.settings import Settings
from cephalo.report.result import Result
from cephalo.report.tables import asymmetry_table, measurement_table, prediction_table
from CephaloPredictLib import steps
from CephaloPredictLib.scene import points, shapes
from CephaloPredictLib.scene.case import Case, Role
from CephaloPredictLib.scene.space import Node
from CephaloPredictLib.scene.tables import fill_table

_PLANES = {FRANKFORT: (Role.FRANKFORT, (0.3, 0.6, 1.0)), MIDSAGITTAL: (Role.MIDSAGITTAL, (0.75, 0.45, 1.0))}
_PLANE_SIZE_MM = 150.0
_TRACING_COLOUR, _MEASUREMENT_COLOUR = (0.35, 0.8, 1.0), (1.0, 0.95, 0.2)
_DERIVED = (Role.MEASUREMENTS, Role.ASYMMETRY, Role.PREDICTION, Role.TRACING, Role.DRAWN_MEASUREMENT, Role.FRANKFORT)


@dataclass(frozen=True)
class Reading:
    """A case as it now stands. It has no result until a point has a position."""

    landmarks: Landmarks
    analysis: Analysis
    result: Result | None = None
    comparison: Superimposition | None = None
    warnings: tuple[str, ...] = ()
    obstacles: tuple[str, ...] = ()
    """Why something in the scene could not follow the points."""


def chosen_analysis(case: Case, landmarks: Landmarks) -> Analysis:
    """Return the analysis that the case is measured by."""
    return analysis(case.record.analysis or default_analysis(landmarks.modality))


def choose_analysis(case: Case, name: str | None) -> None:
    """Measure by a shipped analysis or the user's own file, or refuse one for the other kind of image."""
    if name and points.read_points(case).modality not in analysis(name).modalities:
        raise InputError(_("The analysis {name} is not for this kind of image.").format(name=analysis(name).id))
    case.update(analysis=name, drawn_measurement=None)


def own_midsagittal(case: Case) -> Plane | None:
    """Return the midsagittal plane, if the user has taken it over."""
    node = case.get(Role.MIDSAGITTAL)
    return shapes.read_plane(case, node) if node and case.record.own_midsagittal else None


def adjust_midsagittal(case: Case, by_hand: bool) -> None:
    """Hand the midsagittal plane to the user, or back to the landmarks."""
    node = case.get(Role.MIDSAGITTAL)
    if node is None and by_hand:
        raise InputError(_("The midsagittal plane needs N, Sf, ANS, PNS, and Po, Or and FO on both sides."))
    case.update(own_midsagittal=by_hand)
    if node:
        shapes.set_adjustable(node, by_hand)
        node.SetDisplayVisibility(True)


def measurable_points(case: Case) -> Landmarks:
    """Return the landmarks, less those inside the defect."""
    return sound_landmarks(points.read_points(case), settings_of(case))


def settings_of(case: Case) -> Settings:
    """Return the user's choices, as the core takes them."""
    record = case.record
    return Settings(
        analyses=(record.analysis,) if record.analysis else (),
        model=record.predictor,
        bite=record.stated_bite,
        midsagittal=own_midsagittal(case),
        defect=steps.defect.marked_defect(case),
    )


def refresh(case: Case, before_drag: Result | None = None) -> Reading:
    """Bring the case's tables and drawings up to date.

    In mid-drag, what is slow stays as it was `before_drag`: the predicted mandible, the estimated points, which points
    lie in the defect, and the warnings, whose coming and going would also shift the panel.
    """
    try:
        return _refresh(case, before_drag)
    except InputError:
        # Old numbers must not pass for current ones.
        if case.is_readable:
            _clear(case)
        raise


def node_for(case: Case, role: Role) -> Node:
    """Refresh the case and return one of the nodes that follow from it, or refuse with the reason why there is none."""
    reading = refresh(case)
    if not case.get(role):
        raise InputError(" ".join(reading.obstacles) or _("{name} has no placed point.").format(name=case.name))
    return case.get(role)


def _refresh(case: Case, before_drag: Result | None) -> Reading:
    settled = before_drag is None
    record, landmarks, obstacles = case.record, points.read_points(case), list[str]()
    if landmarks and case.image and settled:
        landmarks = steps.review.with_fresh_estimates(landmarks)
        points.write_points(case, landmarks)
    landmarks = landmarks.with_warnings(*record.image_warnings, *record.tracing_warnings)
    reading = Reading(landmarks, analysis(default_analysis(landmarks.modality)), warnings=tuple(record.image_warnings))
    # A scene from another computer may name an analysis file, or a model file, that is not here.
    with _noting(obstacles, case):
        reading = replace(reading, analysis=chosen_analysis(case, landmarks))
    if obstacles or not landmarks.located:
        _clear(case)
        return replace(reading, obstacles=tuple(obstacles))
    settings = settings_of(case)
    result = _tabled(case, landmarks, settings, before_drag, obstacles)
    reading = replace(reading, result=result, warnings=result.warnings)
    _draw(case, reading, result, settings.midsagittal)
    if before_drag is None or result.planes != before_drag.planes:
        _draw_planes(case, result, settings.midsagittal)
    with _noting(obstacles, case):
        points.require_on_image(case, landmarks)
    if settled:
        with _noting(obstacles, case, *steps.mandible.PREDICTED_ROLES):
            steps.mandible.refresh(case, landmarks, result, settings)
    with _noting(obstacles, case, *steps.pose.COMPARISON_ROLES):
        reading = replace(reading, comparison=steps.pose.refresh_comparison(case, settled=settled))
    shapes.see_through_bone(case, any(map(case.get, (Role.DRAWN_MEASUREMENT, Role.PIECE, Role.SHIFT_LINES))))
    return replace(reading, obstacles=tuple(dict.fromkeys(obstacles)))


@contextmanager
def _noting(obstacles: list[str], case: Case, *outdated: Role) -> Iterator[None]:
    """Let one part fail alone: note why, and take its nodes away."""
    try:
        yield
    except InputError as refusal:
        obstacles.append(str(refusal))
        case.remove(*outdated)


def _clear(case: Case) -> None:
    if any(map(case.get, _DERIVED)):
        case.remove(*_DERIVED, *steps.mandible.PREDICTED_ROLES, *steps.mandible.RECONSTRUCTED_ROLES)
        case.remove(*steps.pose.COMPARISON_ROLES)
        if not case.record.own_midsagittal:
            case.remove(Role.MIDSAGITTAL)


def _tabled(
    case: Case, landmarks: Landmarks, settings: Settings, before_drag: Result | None, obstacles: list[str]
) -> Result:
    record, as_sound = case.record, replace(settings, defect=None)
    measured = partial(result_of, case=case.name, patient=record.patient, bite=record.found_bite, predict=False)
    if before_drag is None:
        result = measured(landmarks, settings)
    else:
        result = measured(_without(landmarks, before_drag.in_defect), as_sound)
        result = replace(result, landmarks=landmarks, in_defect=before_drag.in_defect, warnings=before_drag.warnings)
    fill_table(case.ensure(Role.MEASUREMENTS, "vtkMRMLTableNode"), *measurement_table(result))
    if result.asymmetries:
        fill_table(case.ensure(Role.ASYMMETRY, "vtkMRMLTableNode"), *asymmetry_table(result))
    else:
        case.remove(Role.ASYMMETRY)
    with _noting(obstacles, case, Role.PREDICTION):
        sound = _without(landmarks, result.in_defect)
        result = replace(result, predictions=predictions_of(sound, as_sound, result.patient, result.bite))
        fill_table(case.ensure(Role.PREDICTION, "vtkMRMLTableNode"), *prediction_table(result))
    return result


def _without(landmarks: Landmarks, labels: Sequence[str]) -> Landmarks:
    return landmarks.with_points(dict.fromkeys(labels, Landmark()))


def _draw(case: Case, reading: Reading, result: Result, midsagittal: Plane | None) -> None:
    landmarks = reading.landmarks
    if lines := outlines(landmarks):
        shapes.show_lines(case, Role.TRACING, lines.values(), _TRACING_COLOUR)
    else:
        case.remove(Role.TRACING)
    definitions = (row.definition_for(landmarks.modality) for row in reading.analysis.rows)
    measured = {each.measurement.id for each in result.assessments if each.measurement.value is not None}
    drawn = [each for each in definitions if each.id in measured and case.record.drawn_measurement in _names(each.id)]
    if drawn:
        strokes = [stroke for each in drawn for stroke in strokes_of(landmarks, each, midsagittal)]
        shapes.show_lines(case, Role.DRAWN_MEASUREMENT, strokes, _MEASUREMENT_COLOUR, width=3)
    else:
        case.remove(Role.DRAWN_MEASUREMENT)


def _draw_planes(case: Case, result: Result, midsagittal: Plane | None) -> None:
    for name, (role, colour) in _PLANES.items():
        if name not in result.planes:
            case.remove(role)
        elif not (role is Role.MIDSAGITTAL and midsagittal):
            node = case.ensure(role, "vtkMRMLMarkupsPlaneNode")
            shapes.show_plane(case, node, result.planes[name], colour, _PLANE_SIZE_MM)


def _names(measurement_id: str) -> tuple[str, ...]:
    """Without its side, an id stands for both sides."""
    return measurement_id, measurement_id.removesuffix("_L").removesuffix("_R")
