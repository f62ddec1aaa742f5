"""The module for a cohort: what Slicer loads, and what scripts call. The work is in CephaloPredictLib."""

import tempfile
from functools import partial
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

from CephaloPredictLib.jobs import Task, Work
from CephaloPredictLib.preferences import Remembered
from CephaloPredictLib.scene.space import Node


class CephaloPredictStudy(ScriptedLoadableModule):
    """Describes the module to Slicer."""

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "CephaloPredict Study"
        parent.categories = [translate("qSlicerAbstractCoreModule", "Orthodontics")]
        parent.contributors = ["The CephaloPredict contributors"]
        parent.helpText = _(
            "Analyse a folder of cases, review their landmarks, and train or compare prediction models on them. "
            "A model that you train becomes a choice in the CephaloPredict module."
        )
        parent.acknowledgementText = _("Research software, not a medical device.")


class CephaloPredictStudyWidget(ScriptedLoadableModuleWidget):
    """Passes Slicer's life cycle on to the panel."""

    def setup(self) -> None:
        """Build the panel."""
        from CephaloPredictLib.study.panel import StudyPanel

        super().setup()
        self.logic = CephaloPredictStudyLogic()
        self.panel = StudyPanel(self.layout)

    def enter(self) -> None:
        """The user has opened the module."""
        self.panel.enter()

    def exit(self) -> None:
        """The user has gone to another module."""
        self.panel.leave()

    def cleanup(self) -> None:
        """Slicer is closing, or reloading the module."""
        self.panel.close()


class CephaloPredictStudyLogic(ScriptedLoadableModuleLogic):
    """A cohort's steps, for scripts. Each waits for a worker process, and returns a table node."""

    def batch(
        self, folder: str | Path, out: str | Path, spacing: float | None = None, workers: int | None = None
    ) -> Node:
        """Analyse each case of a folder that is new or changed, and return the cohort. Failures go to failures.csv."""
        from cephalo.flow.settings import Settings
        from CephaloPredictLib.study.cohort import Cohort

        cohort = Cohort(Path(folder), Path(out), Settings(spacing_mm=spacing))
        return cohort.run(workers=workers, scheduler=None, covariates=None, reports=True).do_in_worker()[1]

    def train(self, table: str | Path, out: str | Path, **options: Any) -> Node:
        """Write a prediction model, offer it in the patient module, and return its cross-validated errors.

        The options are `family`, `inputs`, `targets`, `preset`, `simulated` and `seed`.
        """
        from cephalo.flow.study import train_model

        node = _table("Training", partial(train_model, Path(table), Path(out), **options))
        Remembered.PREDICTORS.add(str(Path(out).absolute()))
        return node

    def compare(self, table: str | Path, out: str | Path, **options: Any) -> Node:
        """Write the comparison's report into a folder, and return a row for each family.

        The options are `families`, `budget`, `inputs`, `targets`, `preset`, `simulated` and `seed`.
        """
        from cephalo.flow.study import compare_models

        return _table("Comparison", partial(compare_models, Path(table), Path(out), **options))

    def agreement(self, first: str | Path, second: str | Path) -> Node:
        """Return the ICC of each measurement between two cohort tables, or two folders of landmarks."""
        from cephalo.flow.study import rater_agreement

        return _table("Agreement", partial(rater_agreement, Path(first), Path(second)))


def _table(name: str, task: Task) -> Node:
    from CephaloPredictLib.study.findings import table_of

    return table_of(Work(task).do_in_worker(), name)


class CephaloPredictStudyTest(ScriptedLoadableModuleTest):
    """Runs a batch over the synthetic radiograph and a damaged file. It clears the scene, and downloads nothing."""

    def runTest(self) -> None:
        """Run the self-test."""
        from PIL import Image

        from cephalo.detect.lateral.demo import demo_radiograph

        slicer.mrmlScene.Clear()
        self.delayDisplay(_("Running a batch of two"))
        radiograph = demo_radiograph()
        assert radiograph.calibration
        with tempfile.TemporaryDirectory(dir=slicer.app.temporaryPath) as scratch:
            cases, out = Path(scratch) / "cases", Path(scratch) / "out"
            cases.mkdir()
            Image.fromarray(radiograph.pixels).save(cases / "synthetic.png")
            (cases / "damaged.png").write_bytes(b"not a picture")
            cohort = CephaloPredictStudyLogic().batch(cases, out, radiograph.calibration.spacing_mm[0], workers=1)
            assert "damaged" in (out / "failures.csv").read_text(encoding="utf-8")
        assert cohort.GetNumberOfRows() == 1
        assert 75 < float(cohort.GetCellText(0, cohort.GetColumnIndex("SNA"))) < 88
        self.delayDisplay(_("Test passed"))
