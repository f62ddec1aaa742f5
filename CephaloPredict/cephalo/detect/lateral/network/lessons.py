"""The order in which the two networks are taught, and on which images."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from cephalo.detect.lateral.cases import Source
from cephalo.detect.lateral.frames import Points, View, median_point
from cephalo.detect.lateral.network.examples import Example, head_example, patch_example
from cephalo.detect.lateral.network.fitting import Fitting
from cephalo.detect.lateral.network.views import tally

HEAD_BATCH, PATCH_BATCH = 4, 32
FIRST_CONVENTION_SHARE = 0.12
Report = Callable[[float, float], None]


def teach_head(
    fitting: Fitting,
    view: View,
    sources: Sequence[Source],
    offsets: Points,
    until: float,
    report: Report,
    *,
    searching: bool = True,
) -> None:
    """Train the whole-head network up to a share of its budget."""
    random = np.random.default_rng(fitting.steps)

    def batch() -> list[Example]:
        drawn = random.integers(len(sources), size=HEAD_BATCH)
        return [head_example(sources[i], view, offsets, random, searching=searching) for i in drawn]

    fitting.run(batch, until, report)


def teach_refiner(
    fitting: Fitting, view: View, sources: Sequence[Source], offsets: Points, until: float, report: Report
) -> None:
    """Train the refiner up to a share of its budget."""
    random = np.random.default_rng(fitting.steps)
    placed = np.argwhere([np.isfinite(source.case.points) for source in sources])

    def batch() -> list[Example]:
        drawn = random.choice(placed, PATCH_BATCH)
        return [patch_example(sources[i], view, offsets, point, random) for i, point in drawn]

    fitting.run(batch, until, report)


def convention_offsets(head: Fitting, view: View, sources: Sequence[Source], stored: Path, report: Report) -> Points:
    """Learn the first convention alone, then measure how far each other one puts its points from there."""
    conventions, landmarks = 1 + max(source.case.convention for source in sources), len(sources[0].case.points)
    offsets = np.zeros((conventions, landmarks), complex)
    if stored.exists():
        return np.load(stored)
    groups = [[source for source in sources if source.case.convention == number] for number in range(conventions)]
    teach_head(head, view, groups[0], offsets, FIRST_CONVENTION_SHARE, report)
    for number, group in enumerate(groups[1:], 1):
        misses = np.array([source.points - _voted(head, view, source) for source in group])
        offsets[number] = median_point(misses)
    np.save(stored, offsets)
    return offsets


@torch.no_grad()
def _voted(head: Fitting, view: View, source: Source) -> Points:
    image = torch.tensor(source.head.at(source.frame.to_image(view.raster())))
    votes = head.average(image[None, None])[0].unflatten(0, (-1, 3))[: len(source.case.points)]
    return tally(votes.numpy(), 3).points * view.mm_per_pixel
