"""The module for one patient: what Slicer loads, and what scripts call. The work is in CephaloPredictLib."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

from cephalo.anatomy.landmarks import Modality
from cephalo.anatomy.patient import Sex
from cephalo.errors import InputError
from CephaloPredictLib import steps
from CephaloPredictLib.scene.case import Case, Role
from CephaloPredictLib.scene.space import Node


class CephaloPredict(ScriptedLoadableModule):
    """Describes the module to Slicer."""

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "CephaloPredict"
        parent.categories = [translate("qSlicerAbstractCoreModule", "Orthodontics")]
        parent.contributors = ["The CephaloPredict contributors"]
        parent.helpText = _(
            "Choose a head CT or a lateral cephalogram and press <b>Run all steps</b>. Then review the landmarks: "
            "the measurements and the predicted mandible follow each point that you move."
        )
        parent.acknowledgementText = _("Research software, not a medical device.")
        slicer.app.connect("startupCompleted()", self._register_samples)

    def _register_samples(self) -> None:
        import SampleData

        for name, modality in (("Synthetic head", Modality.CT), ("Synthetic radiograph", Modality.LATERAL)):
            SampleData.SampleDataLogic.registerCustomSampleDataSource(
                category="CephaloPredict",
                sampleName=name,
                nodeNames=name,
                uris=f"generated:{modality}",
                customDownloader=lambda source, modality=modality: steps.opening.open_demo(modality).image,
                thumbnailFileName=str(Path(__file__).parent / "Resources" / "Icons" / "CephaloPredict.png"),
            )


class CephaloPredictWidget(ScriptedLoadableModuleWidget):
    """Passes Slicer's life cycle on to the panel."""

    def setup(self) -> None:
        """Build the panel."""
        from CephaloPredictLib.panel.patient import PatientPanel

        super().setup()
        self.logic = CephaloPredictLogic()
        self.panel = PatientPanel(self.layout)

    def enter(self) -> None:
        """The user has opened the module."""
        self.panel.enter()

    def exit(self) -> None:
        """The user has gone to another module."""
        self.panel.leave()

    def cleanup(self) -> None:
        """Slicer is closing, or reloading the module."""
        self.panel.close()


class CephaloPredictLogic(ScriptedLoadableModuleLogic):
    """The panel's steps, for scripts. Each waits until it is done, and raises `InputError` for what it cannot use.

    Called again for the same patient, a step updates the node that it returned before.
    """

    def loadImage(self, path: str | Path) -> Node:
        """Read a scan, a DICOM folder or zip, a mesh or a radiograph as the `cephalo` command does."""
        return steps.opening.open_path(Path(path)).do_now().image

    def loadDemo(self, radiograph: bool = False) -> Node:
        """Return a volume of the synthetic head, or of the synthetic radiograph."""
        return steps.opening.open_demo(Modality.LATERAL if radiograph else Modality.CT).image

    def setPatient(self, node: Node, age: float | None = None, sex: str | None = None) -> None:
        """Give the age in years and the sex, "female" or "male", of an image or its landmarks, for the norms."""
        if sex not in (None, *Sex) or not (age is None or 0 < age < math.inf):
            raise InputError(_('The age must be above zero, and the sex "female" or "male".'))
        case = _case_of(node)
        case.update(patient=replace(case.record.patient, age_years=age, sex=Sex(sex) if sex else None))

    def calibrate(self, volume: Node, spacing: float, magnification: float = 1.0) -> None:
        """Give a radiograph its pixel size in millimetres, and the film's enlargement."""
        steps.calibration.calibrate_by_spacing(steps.opening.case_of_image(volume), spacing, magnification)

    def segmentBone(self, volume: Node, **options: Any) -> Node:
        """Return the segmentation of cranium and mandible. One that the user has edited is returned as it stands.

        The options are `threshold`, `smoothing_mm`, `remove_islands`, `remove_streaks` and `targeted_smoothing`.
        """
        case = steps.opening.case_of_image(volume)
        if not case.is_ct:
            raise InputError(_("{name} is a single slice, and bone is segmented in a scan.").format(name=case.name))
        steps.tracing.set_bone_options(case, **options)
        steps.tracing.trace(case, landmarks=False).do_now()
        return case.get(Role.BONE)

    def suggestLandmarks(self, volume: Node, detector: str | Path | None = None, segmentation: Node = None) -> Node:
        """Return the landmarks of a scan, a skull's model or a radiograph. The user's own points stay."""
        case = steps.opening.case_of_image(volume)
        if detector:
            steps.tracing.choose_detector(case, str(detector))
        if segmentation:
            steps.tracing.use_bone(case, segmentation)
        steps.tracing.trace(case).do_now()
        return case.get(Role.LANDMARKS)

    def measure(self, markups: Node, analysis: str | Path | None = None) -> Node:
        """Return the table of measurements for any point list whose labels name landmarks."""
        case = steps.opening.case_of_landmarks(markups)
        if analysis:
            steps.analysis.choose_analysis(case, str(analysis))
        return steps.analysis.node_for(case, Role.MEASUREMENTS)

    def predict(self, markups: Node, model: str | Path | None = None) -> Node:
        """Return the table of predicted measurements with their 95% intervals."""
        case = steps.opening.case_of_landmarks(markups)
        if model:
            steps.mandible.choose_model(case, str(model))
        return steps.analysis.node_for(case, Role.PREDICTION)

    def showPredictedMandible(self, markups: Node, alternatives: int = 0) -> Node:
        """Return the predicted mandible as a model: a surface for a scan, and an outline for a radiograph."""
        case = steps.opening.case_of_landmarks(markups)
        case.update(shows_prediction=True, alternatives=alternatives)
        return steps.analysis.node_for(case, Role.PREDICTED_MANDIBLE)

    def reconstruct(self, markups: Node, defect: Sequence[Node] = ()) -> list[Node]:
        """Return models of the missing piece. The defect is one or two plane markups, or one segmentation."""
        case = steps.opening.case_of_landmarks(markups)
        if defect:
            steps.defect.use_nodes(case, defect)
        steps.mandible.reconstruct(case).do_now()
        steps.analysis.refresh(case)
        return case.each(Role.PIECE)

    def standUpright(self, markups: Node) -> Node:
        """Turn a scan into its Frankfort and midsagittal frame, and return the transform."""
        return steps.pose.stand_upright(steps.opening.case_of_landmarks(markups))

    def superimpose(self, earlier: Node, later: Node) -> Node:
        """Lay the later landmarks and their image over the earlier ones, and return the table of changes."""
        case = steps.opening.case_of_landmarks(later)
        steps.pose.lay_over(case, steps.opening.case_of_landmarks(earlier))
        return steps.analysis.node_for(case, Role.CHANGES)

    def export(self, markups: Node, folder: str | Path, identifiers: bool = False, overwrite: bool = False) -> None:
        """Write the files of `cephalo analyze`. Corrected landmarks there are replaced only with `overwrite`."""
        case = steps.opening.case_of_landmarks(markups)
        if conflict := steps.export.export(case, Path(folder), identifiers=identifiers, overwrite=overwrite).do_now():
            raise InputError(conflict)


def _case_of(node: Node) -> Case:
    is_markups = node is not None and node.IsA("vtkMRMLMarkupsNode")
    return steps.opening.case_of_landmarks(node) if is_markups else steps.opening.case_of_image(node)


class CephaloPredictTest(ScriptedLoadableModuleTest):
    """Takes the synthetic head through the worker process and the logic. It clears the scene, and downloads nothing."""

    def runTest(self) -> None:
        """Run the self-test."""
        slicer.mrmlScene.Clear()
        logic = CephaloPredictLogic()
        self.delayDisplay(_("Finding the landmarks of the synthetic head"))
        case = steps.opening.case_of_image(logic.loadDemo())
        steps.tracing.trace(case).do_in_worker()
        markups = case.get(Role.LANDMARKS)
        assert case.get(Role.BONE).GetSegmentation().GetNumberOfSegments() == 2
        assert markups.GetNumberOfDefinedControlPoints() >= 30

        nasion, spine = (markups.GetControlPointIndexByLabel(label) for label in ("N", "ANS"))
        right, front, up = markups.GetNthControlPointPosition(nasion)
        markups.SetNthControlPointPosition(spine, right, front + 14, up - 48)
        assert math.isclose(_numbers(logic.measure(markups), "value")["N-ANS"], 50, abs_tol=0.01)

        prediction = logic.predict(markups)
        low, value, high = (_numbers(prediction, column)["Go-Me_L"] for column in ("low", "value", "high"))
        assert 50 < low < value < high < 120
        self.delayDisplay(_("Test passed"))


def _numbers(table: Node, column: str) -> dict[str, float]:
    ids, cells = (table.GetTable().GetColumnByName(name) for name in ("id", column))
    return {ids.GetValue(row): float(cells.GetValue(row) or "nan") for row in range(table.GetNumberOfRows())}
