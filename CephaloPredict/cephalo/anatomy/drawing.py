"""The lines of a tracing and of one measurement, as (n, 3) polylines in the landmarks' own space."""

from collections.abc import Iterator

import numpy as np

from cephalo.anatomy.catalogue import MeasurementDefinition, measurement_definition
from cephalo.anatomy.definitions import read_data
from cephalo.anatomy.figure import Figure, Plane
from cephalo.anatomy.geometry import Array, angle_between, direction, dot, flattened, length
from cephalo.anatomy.kinds import Operands
from cephalo.anatomy.landmarks import Landmarks, Modality
from cephalo.anatomy.measurements import is_projected, operands, value_of
from cephalo.anatomy.planes import figure_of

_ARC_SHARE = 0.25
_STEPS = np.linspace(0, 1, 17)[:, None]


def outlines(landmarks: Landmarks) -> dict[str, Array]:
    """Return by name the lines that join a radiograph's points, as far as those exist."""
    if landmarks.modality is not Modality.LATERAL:
        return {}
    figure, lines = figure_of(landmarks), {}
    for name, row in read_data("planes.toml")["outlines"].items():
        points = np.array([figure.point(label) for label in row["through"]])
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) > 1:
            lines[name] = _curve(points) if row.get("smooth") else points
    return lines


def strokes_of(
    landmarks: Landmarks, measurement: str | MeasurementDefinition, midsagittal: Plane | None = None
) -> list[Array]:
    """Return the lines, and for an angle the arc, that show a measurement; none if it has no value."""
    definition = measurement_definition(measurement) if isinstance(measurement, str) else measurement
    figure = figure_of(landmarks, midsagittal)
    if np.isnan(value_of(definition, figure)):
        return []
    projected = is_projected(definition, figure)
    # Projection goes to a plane through the origin, and the drawing belongs in the head.
    shift = _midline_depth(figure) * figure.left if projected else 0.0
    return [stroke + shift for stroke in _strokes(definition, figure, projected) if np.isfinite(stroke).all()]


def _midline_depth(figure: Figure) -> Array:
    origin = figure.midsagittal[0]
    if np.isnan(origin).any():
        origin = np.mean([figure.point(label) for label in figure.projection_sources or figure.points], axis=0)
    return dot(origin, figure.left)


def _strokes(definition: MeasurementDefinition, figure: Figure, projected: bool) -> Iterator[Array]:
    if definition.terms:
        for term, _ in definition.terms:
            yield from _strokes(term, figure, projected)
        return
    of, kind = operands(definition, figure, projected), definition.kind
    yield from np.reshape(of.ends, (-1, 2, 3))
    if kind in ("distance", "signed_distance", "angle"):
        yield np.array(of.points)
    if kind == "angle":
        yield _arc(of.points[1], -of.step, of.points[2] - of.points[1])
    elif kind in ("line_angle", "turn"):
        yield from _between_lines(of)
    elif kind in ("offset", "along", "across"):
        feet = [
            of.ends[0] + dot(point - of.ends[0], of.line()) / dot(of.line(), of.line()) * of.line()
            for point in of.points
        ]
        yield from (np.array([point, foot, of.ends[0]]) for point, foot in zip(of.points, feet, strict=True))
    elif kind in ("plane_distance", "plane_offset"):
        origin, normal = figure.plane(of.plane)
        yield np.array([of.points[0], origin + flattened(of.points[0] - origin, normal)])
    elif kind in ("plane_angle", "lean_back", "lean_out"):
        yield from _against_reference(of, kind)


def _between_lines(of: Operands) -> Iterator[Array]:
    """Lines that meet far outside the head are shown by a parallel through the second one's start."""
    first, second = of.line(0), of.line(1)
    along = np.linalg.lstsq(np.column_stack([first, -second]), of.ends[2] - of.ends[0])[0]
    vertex = of.ends[0] + along[0] * first
    reach = np.linalg.norm(np.array(of.ends) - vertex, axis=1).reshape(2, 2).min(axis=1).max()
    if reach > max(length(first), length(second)) or not 5 < angle_between(first, second) < 175:
        vertex = of.ends[2]
        yield np.array([vertex, vertex + first / 2])
    else:
        yield np.array([of.ends[0], vertex, of.ends[2]])
    arc = _arc(vertex, first, second)
    yield np.vstack([vertex, arc, vertex])


def _against_reference(of: Operands, kind: str) -> Iterator[Array]:
    start, step = of.points[0], of.step
    if kind == "plane_angle":
        reference = flattened(step, of.figure.plane(of.plane)[1])
    else:
        left, back, reference = of.figure.head_axes
        step = flattened(step, left if kind == "lean_back" else back)
    reference = direction(reference) * length(step)
    yield np.array([start + reference, start, start + step, of.points[1]])
    yield _arc(start, reference, step)


def _arc(vertex: Array, first: Array, second: Array) -> Array:
    start = direction(first)
    square = direction(flattened(direction(second), start))
    turns = _STEPS * np.radians(angle_between(first, second))
    return vertex + _ARC_SHARE * min(length(first), length(second)) * (np.cos(turns) * start + np.sin(turns) * square)


def _curve(points: Array) -> Array:
    """Return a cubic through the points. Each tangent is scaled to its own span, so short spans do not loop."""
    chords = np.diff(points, axis=0)
    units = np.nan_to_num(direction(chords))
    tangents = np.vstack([units[0], (units[1:] + units[:-1]) / 2, units[-1]])
    spans = np.linalg.norm(chords, axis=1)[:, None, None]
    t = _STEPS[:-1]
    bends = spans * t * (1 - t) * ((1 - t) * tangents[:-1, None] - t * tangents[1:, None])
    pieces = points[:-1, None] + t * t * (3 - 2 * t) * chords[:, None] + bends
    return np.vstack([pieces.reshape(-1, 3), points[-1]])
