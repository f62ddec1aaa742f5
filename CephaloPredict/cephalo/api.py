"""The functions of `import cephalo`. They take paths as text too, and keep their signatures in every release."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cephalo.anatomy import superimposition
from cephalo.anatomy.figure import Plane as Plane
from cephalo.anatomy.landmarks import Calibration as Calibration
from cephalo.anatomy.landmarks import Landmark as Landmark
from cephalo.anatomy.landmarks import Landmarks
from cephalo.anatomy.landmarks import Modality as Modality
from cephalo.anatomy.landmarks import Origin as Origin
from cephalo.anatomy.measurements import Measurement
from cephalo.anatomy.patient import Bite as Bite
from cephalo.anatomy.patient import Sex as Sex
from cephalo.errors import InputError
from cephalo.flow.results import calibrated, chosen_analyses, predictions_of, result_of
from cephalo.flow.settings import DEFAULTS, Settings
from cephalo.io import landmarks as landmark_files
from cephalo.predict.results import Predictions
from cephalo.progress import Progress, silent
from cephalo.report import result_file
from cephalo.report.result import Result

if TYPE_CHECKING:
    from cephalo.segment.bone import Bone

AnyPath = str | PathLike[str]


def analyze(
    source: AnyPath,
    out: AnyPath | None = None,
    settings: Settings = DEFAULTS,
    *,
    landmarks: AnyPath | Sequence[AnyPath] = (),
    segmentation: AnyPath | None = None,
    identifiers: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Result:
    """Do what `cephalo analyze` does, and return the result. Without `out`, nothing is written.

    >>> result = cephalo.analyze("ceph.png", "out", cephalo.Settings(spacing_mm=0.1))
    >>> result.measurements["ANB"].value
    """
    from cephalo.flow import analysis

    return analysis.analyze(
        Path(source),
        None if out is None else Path(out),
        settings,
        landmarks=[Path(landmarks)] if isinstance(landmarks, str | PathLike) else list(map(Path, landmarks)),
        segmentation=None if segmentation is None else Path(segmentation),
        identifiers=identifiers,
        overwrite=overwrite,
        progress=progress,
    )


def segment_bone(source: AnyPath, settings: Settings = DEFAULTS, *, progress: Progress = silent) -> "Bone":
    """Return a CT's bone: `voxels[k, j, i]` is 1 in the cranium and 2 in the mandible, and `ijk_to_lps` places it."""
    from cephalo.flow.tracing import read_image, trace

    bone = trace(read_image(Path(source), settings), settings, progress=progress).bone
    if bone is None:
        raise InputError(f"{Path(source).name} is a radiograph, and only a CT has bone to segment.")
    return bone


def suggest_landmarks(source: AnyPath, settings: Settings = DEFAULTS, *, progress: Progress = silent) -> Landmarks:
    """Return the landmarks of a CT or a lateral radiograph."""
    from cephalo.flow.tracing import read_image, trace

    return trace(read_image(Path(source), settings), settings, progress=progress).landmarks


def measure(landmarks: Landmarks, settings: Settings = DEFAULTS) -> dict[str, Measurement]:
    """Return the measurements by id. One that cannot be had has the value None, and a note that says why."""
    return result_of(calibrated(landmarks, settings), settings, predict=False).measurements


def predict_mandible(landmarks: Landmarks, settings: Settings = DEFAULTS) -> Predictions:
    """Return the predicted measurements by id, each with its 95% interval."""
    return predictions_of(calibrated(landmarks, settings), settings)


def superimpose(before: Landmarks, after: Landmarks, settings: Settings = DEFAULTS) -> superimposition.Superimposition:
    """Lay two time points over each other on the cranial base, and return what changed."""
    analyses = chosen_analyses(settings, before.modality)
    return superimposition.superimpose(calibrated(before, settings), calibrated(after, settings), *analyses)


def read_landmarks(*paths: AnyPath, spacing_mm: float | None = None) -> Landmarks:
    """Read one case from .mrk.json, .fcsv, ISBI .txt, CSV or xlsx files."""
    return landmark_files.read_landmarks(*map(Path, paths), spacing_mm=spacing_mm)


def write_landmarks(path: AnyPath, landmarks: Landmarks) -> None:
    """Write .mrk.json, .fcsv or CSV, as the suffix says."""
    landmark_files.write_landmarks(Path(path), landmarks)


def read_result(path: AnyPath) -> Result:
    """Read a result.json of this release or an earlier one."""
    return result_file.read_result(Path(path))
