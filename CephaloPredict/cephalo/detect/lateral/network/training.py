"""Training the network detector. It needs torch and onnx."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from cephalo.detect.lateral.atlas import Atlas
from cephalo.detect.lateral.cases import TrainingSet
from cephalo.detect.lateral.network.architecture import Voter, imagenet_weights
from cephalo.detect.lateral.network.export import to_onnx, weights_of
from cephalo.detect.lateral.network.fitting import Fitting
from cephalo.detect.lateral.network.lessons import Report, convention_offsets, teach_head, teach_refiner
from cephalo.detect.lateral.network.locator import KIND, NetworkLocator
from cephalo.detect.lateral.network.views import FIRST_LENS
from cephalo.detect.lateral.search import calibrate
from cephalo.io.model_file import ModelFile, read_model_file, write_model_file
from cephalo.progress import Progress, silent

HELD_OUT_UNTIL = 0.8
"""The error is measured at this share of the training. The held-out images then join the rest."""


@dataclass(frozen=True)
class Plan:
    """Processor minutes for each network, the folder for checkpoints, and a network model to start from."""

    head_minutes: float
    refiner_minutes: float
    checkpoints: Path
    start: Path | None = None


def train_network(
    training: TrainingSet, plan: Plan, *, card: Mapping[str, Any], progress: Progress = silent
) -> ModelFile:
    """Train both networks, going on from the plan's checkpoints. With no start, download ImageNet weights."""
    progress(0.0, "Reading the images")
    torch.manual_seed(0)
    sources = training.sources()
    taught = [source for source in sources if not source.case.held_out]
    unseen = [source for source in sources if source.case.held_out]
    atlas = Atlas.learned(training, sources)
    start = read_model_file(plan.start, KIND) if plan.start else None
    fittings: dict[str, Fitting] = {}

    def begin(name: str, minutes: float, weights: dict[str, torch.Tensor]) -> tuple[Fitting, Report]:
        voter = Voter(len(atlas.ids), len(atlas.landmark_sets), refiner=name == "refiner")
        voter.adopt(weights)
        if start:
            voter.adopt_landmarks(weights, start.settings["ids"], atlas.ids)
        fittings[name] = Fitting(voter, minutes, plan.checkpoints / f"{name}.pt")

        def report(_: float, loss: float) -> None:
            spent = sum(min(1, fitting.share_done) * fitting.minutes for fitting in fittings.values())
            progress(spent / (plan.head_minutes + plan.refiner_minutes), f"Training the {name} (loss {loss:.2f})")

        return fittings[name], report

    def graphs() -> dict[str, bytes]:
        return {name: to_onnx(fitting.average) for name, fitting in fittings.items()}

    weights = weights_of(start.graphs["head"]) if start else imagenet_weights()
    head, head_report = begin("head", plan.head_minutes, weights)
    view = FIRST_LENS.head_view(atlas.shape)
    offsets = convention_offsets(head, view, taught, plan.checkpoints / "offsets.npy", head_report)
    teach_head(head, view, taught, offsets, HELD_OUT_UNTIL, head_report)
    weights = weights_of(start.graphs["refiner"]) if start else head.average.state_dict()
    refiner, refiner_report = begin("refiner", plan.refiner_minutes, weights)
    teach_refiner(refiner, FIRST_LENS.patch, taught, offsets, HELD_OUT_UNTIL, refiner_report)

    # The networks are kept as they are now, since a resumed run could not otherwise measure them.
    kept = plan.checkpoints / "before-held-out.cephalo"
    if not kept.exists():
        write_model_file(kept, ModelFile(KIND, {}, graphs=graphs()))
    errors, measured = calibrate(NetworkLocator(atlas, read_model_file(kept).graphs), unseen)

    # Twice over, the latecomers catch up a little with the images that were there from the start.
    teach_head(head, view, sources + unseen, offsets, 1.0, head_report)
    teach_refiner(refiner, FIRST_LENS.patch, sources + unseen, offsets, 1.0, refiner_report)
    settings = atlas.settings | {"errors": asdict(errors)}
    return ModelFile(KIND, {**card, "held-out error": measured}, settings, atlas.arrays, graphs())
