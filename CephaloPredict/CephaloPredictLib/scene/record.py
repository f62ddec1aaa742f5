"""What a saved scene keeps of a case besides its nodes. A later release may add fields, with defaults."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from cephalo.anatomy.landmarks import Calibration, Modality
from cephalo.anatomy.patient import Bite, Patient, Sex

FORMAT = 1


@dataclass(frozen=True)
class Record:
    """The user's choices, and what was found out about the image. None stands for the default."""

    modality: Modality | None = None
    patient: Patient = field(default_factory=Patient)
    calibration: Calibration | None = None
    image_warnings: Sequence[str] = ()
    spacing_is_made_up: bool = False
    """Whether the volume still has the spacing that Slicer gave it on loading a radiograph's file."""

    bone_options: Mapping[str, Any] = field(default_factory=dict)
    """The fields of BoneOptions that the user set."""
    bone_checksum: int | None = None
    """Of the segmentation as it was suggested. Any other is the user's own."""
    found_threshold: float | None = None
    found_bite: Bite = Bite.UNKNOWN
    stated_bite: Bite | None = None

    detector: str | None = None
    models: Mapping[str, str] = field(default_factory=dict)
    """By role, the models that made the suggestions."""
    tracing_warnings: Sequence[str] = ()
    suggestions: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Position, origin and error by label; the positions are voxel indices, so they follow the image."""
    suggested_on: Sequence[int] = ()
    """The image's size in voxels. Once it has been cropped or resampled, those indices mean nothing."""

    analysis: str | None = None
    own_midsagittal: bool = False
    drawn_measurement: str | None = None

    predictor: str | None = None
    shows_prediction: bool = False
    alternatives: int = 0
    reconstructed_from: Sequence[float] = ()
    reconstruction_warnings: Sequence[str] = ()
    export_folder: str = ""

    def to_json(self) -> str:
        """Return the record as the parameter node holds it."""
        return json.dumps(vars(self), default=vars)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read a record back."""
        known = {each.name for each in fields(cls)}
        stored = {name: value for name, value in json.loads(text).items() if name in known and value is not None}
        return cls(**{name: _READERS.get(name, lambda same: same)(value) for name, value in stored.items()})


_READERS: Mapping[str, Any] = {
    "modality": Modality,
    "patient": lambda stored: Patient(**stored | {"sex": stored["sex"] and Sex(stored["sex"])}),
    "calibration": lambda stored: Calibration(**stored | {"spacing_mm": tuple(stored["spacing_mm"])}),
    "found_bite": Bite,
    "stated_bite": Bite,
}
