"""The packages that Slicer does not bundle. Each is offered when a feature first needs it."""

import importlib
import importlib.metadata
import importlib.util
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import slicer
from slicer.i18n import tr as _

from cephalo.errors import InputError
from CephaloPredictLib.preferences import Remembered

_BUNDLED = ("numpy", "scipy", "pillow", "pydicom", "SimpleITK")


@dataclass(frozen=True)
class Feature:
    """Something that needs packages: their requirements by import name, and about how much pip downloads."""

    name: str
    requirements: dict[str, str]
    download_mb: int

    @property
    def missing(self) -> list[str]:
        """The requirements that cannot be imported."""
        return [each for module, each in self.requirements.items() if importlib.util.find_spec(module) is None]

    def offer(self) -> bool:
        """Ask before installing what is missing, unless the user once declined. Return whether it is all there."""
        if not self.missing or self._key in Remembered.DECLINED_PACKAGES.entries():
            return not self.missing
        question = _(
            "{feature} needs {packages}, a download of about {size} MB. Install into Slicer's Python?\n\n"
            "If you decline, everything else still works, and you are not asked again."
        ).format(feature=self.name, packages=", ".join(self.missing), size=self.download_mb)
        if slicer.util.confirmOkCancelDisplay(question, "CephaloPredict"):
            _install(self.missing)
        else:
            Remembered.DECLINED_PACKAGES.add(self._key)
        return not self.missing

    def require(self) -> None:
        """Offer what is missing, and refuse to go on without it."""
        if not self.offer():
            refusal = _("{feature} needs {packages}, which you declined; press Offer packages again.")
            raise InputError(refusal.format(feature=self.name, packages=", ".join(self.missing)))

    @property
    def _key(self) -> str:
        return " ".join(self.requirements)


NETWORK = Feature(_("The more accurate radiograph detector"), {"onnxruntime": "onnxruntime>=1.20"}, 20)
REPORT = Feature(_("The HTML report"), {"jinja2": "jinja2>=3.1", "matplotlib": "matplotlib>=3.9"}, 20)
SPREADSHEET = Feature(_("The xlsx format"), {"openpyxl": "openpyxl>=3.1"}, 1)
TRAINING = Feature(_("Training"), {"sklearn": "scikit-learn>=1.6", "optuna": "optuna>=4"}, 20)
DETECTOR_EXPORT = Feature(_("Saving a trained network"), {"onnx": "onnx", "onnxscript": "onnxscript"}, 20)
CLUSTER = Feature(_("Sending a batch to a cluster"), {"distributed": "dask[distributed]"}, 5)


def offer_again() -> None:
    """Forget which packages the user declined."""
    Remembered.DECLINED_PACKAGES.clear()


def any_declined() -> bool:
    """Whether there is an offer to make again."""
    return bool(Remembered.DECLINED_PACKAGES.entries())


def require_for_tables(*paths: Path | None) -> None:
    """Refuse to go on without what these tables need."""
    if any(path and path.suffix.lower() == ".xlsx" for path in paths):
        SPREADSHEET.require()


def require_for_family(family: str) -> None:
    """Refuse to go on without what a family of prediction models is trained with.

    The automatic choice is made among the families that can be trained here.
    """
    if family == "auto":
        TRAINING.offer()
    elif family == "rf":
        TRAINING.require()
    elif family in ("mlp", "mdn"):
        require_torch()


def require_torch() -> None:
    """Torch must suit the graphics card, so it is left to Slicer's PyTorch extension."""
    if importlib.util.find_spec("torch") is None:
        raise InputError(
            _("Networks are trained with torch: install the PyTorch extension, then use its module PyTorch Utils.")
        )


def _install(requirements: list[str]) -> None:
    from slicer.packaging import pip_ensure

    with tempfile.TemporaryDirectory() as folder:
        # Slicer is built against its own versions of these, so pip may not change them.
        pins = Path(folder) / "constraints.txt"
        pins.write_text("".join(f"{name}=={importlib.metadata.version(name)}\n" for name in _BUNDLED))
        try:
            pip_ensure(requirements, constraints=pins, prompt_install=False, requester="CephaloPredict")
        except subprocess.CalledProcessError as error:
            refusal = _("{packages} could not be installed; is the computer online?")
            raise InputError(refusal.format(packages=", ".join(requirements))) from error
    importlib.invalidate_caches()
