"""Everything that is known about one case. The tables, the page and result.json each tell it in their own way."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cephalo.anatomy.asymmetry import Asymmetry
from cephalo.anatomy.figure import Plane
from cephalo.anatomy.findings import Assessment
from cephalo.anatomy.landmarks import Landmarks
from cephalo.anatomy.measurements import Measurement
from cephalo.anatomy.patient import Bite, Patient
from cephalo.predict.results import Predictions
from cephalo.version import VERSION


@dataclass(frozen=True)
class AnalysisNote:
    """What a reader must know of an analysis, kept with the result so that it needs no definition file."""

    id: str
    title: str
    source: str = ""
    remark: str = ""


@dataclass(frozen=True)
class Result:
    """One case. `landmarks` has all its points, those inside a defect too; `models` names each by its role."""

    case: str
    landmarks: Landmarks
    analyses: tuple[AnalysisNote, ...] = ()
    assessments: tuple[Assessment, ...] = ()
    asymmetries: tuple[Asymmetry, ...] = ()
    predictions: Predictions | None = None
    patient: Patient = field(default_factory=Patient)
    bite: Bite = Bite.UNKNOWN
    planes: Mapping[str, Plane] = field(default_factory=dict)
    in_defect: tuple[str, ...] = ()
    models: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    version: str = VERSION

    @property
    def measurements(self) -> dict[str, Measurement]:
        """The measurements of all its analyses, by id."""
        return {row.measurement.id: row.measurement for row in self.assessments}
