"""Cephalometry from a head CT or a lateral radiograph.

    landmarks = cephalo.suggest_landmarks("scan.nrrd")
    cephalo.measure(landmarks)["Go-Me_L"].value
    cephalo.predict_mandible(landmarks)["Go-Me_L"].low

The names here are the public interface. The modules below it may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cephalo.errors import InputError
from cephalo.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from cephalo.api import (
        Bite,
        Calibration,
        Landmark,
        Landmarks,
        Measurement,
        Modality,
        Origin,
        Plane,
        Predictions,
        Result,
        Settings,
        Sex,
        analyze,
        measure,
        predict_mandible,
        read_landmarks,
        read_result,
        segment_bone,
        suggest_landmarks,
        superimpose,
        write_landmarks,
    )

__all__ = [
    "Bite",
    "Calibration",
    "InputError",
    "Landmark",
    "Landmarks",
    "Measurement",
    "Modality",
    "Origin",
    "Plane",
    "Predictions",
    "Result",
    "Settings",
    "Sex",
    "__version__",
    "analyze",
    "measure",
    "predict_mandible",
    "read_landmarks",
    "read_result",
    "segment_bone",
    "suggest_landmarks",
    "superimpose",
    "write_landmarks",
]


def __getattr__(name: str) -> Any:
    # Every module of the package passes through this file, so it imports nothing until a name is used.
    if name not in __all__:
        raise AttributeError(f"module 'cephalo' has no attribute {name!r}")
    return getattr(import_module("cephalo.api"), name)


def __dir__() -> list[str]:
    return __all__
