"""Writing a case's files."""

from functools import partial
from pathlib import Path

from slicer.i18n import tr as _

from cephalo.errors import InputError
from cephalo.flow.tracing import Tracing
from CephaloPredictLib import packages, steps, tasks
from CephaloPredictLib.jobs import Work
from CephaloPredictLib.scene import bones, images, points
from CephaloPredictLib.scene.case import Case


def export(case: Case, folder: Path, *, identifiers: bool, overwrite: bool) -> Work:
    """Write what `cephalo analyze` writes, in the image's own coordinates whatever its pose.

    The work gives None, or the question to ask where corrected landmarks in the folder are in the way.
    """
    reading, record = steps.analysis.refresh(case), case.record
    if reading.result is None:
        raise InputError(_("There is nothing to export: find or place the landmarks first."))
    points.require_on_image(case, reading.landmarks)
    radiograph = images.radiograph_of(case) if case.image and not case.is_ct else None
    tracing = Tracing(
        reading.landmarks, radiograph, bones.read_bone(case), record.patient, record.found_bite, record.models
    )
    task = partial(
        tasks.export,
        tracing,
        case.name,
        folder,
        steps.analysis.settings_of(case),
        alternatives=record.alternatives if record.shows_prediction and case.is_ct else 0,
        superimposition=reading.comparison,
        identifiers=identifiers,
        reports=not packages.REPORT.missing,
        spreadsheet=not packages.SPREADSHEET.missing,
        overwrite=overwrite,
    )
    return Work(task)
