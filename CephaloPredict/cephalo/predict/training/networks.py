"""Training many small networks as one: every fold and trial of a shape advances in the same batched step.

One network of this size spends nearly all its time in the framework's overhead, which a stack of them shares.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray

from cephalo.predict.regressors import LOWEST_LOG_SIGMA, Array, Network
from cephalo.predict.training.settings import Layers

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-8
_PARAMETERS_AT_ONCE = 400_000  # larger stacks fall out of the processor's cache


@dataclass(frozen=True)
class NetworkJob:
    """One network to train on scaled rows. Its result depends on these alone, not on what trains beside it."""

    setting: Layers
    x: Array
    y: Array
    seed: int

    @property
    def widths(self) -> tuple[int, ...]:
        targets, components = self.y.shape[1], self.setting.components
        outputs = components * (1 + 2 * targets) if components else targets
        return (self.x.shape[1], *[self.setting.width] * self.setting.layers, outputs)

    @property
    def batches(self) -> int:
        return math.ceil(len(self.x) / self.setting.batch)

    def initial_layers(self) -> list[NDArray[np.float32]]:
        """Each layer's weights above a row of biases, drawn as torch draws them."""
        rng = np.random.default_rng([self.seed, 0])
        layers = [rng.uniform(-1, 1, (before + 1, after)) / math.sqrt(before) for before, after in pairwise(self.widths)]
        if self.setting.penalty and (components := self.setting.components):
            # Components that start in one place stay there, so each starts at another person's values.
            starts = np.nan_to_num(rng.choice(self.y, components)).ravel()
            layers[-1][-1, components : components + starts.size] = starts
        return [layer.astype(np.float32) for layer in layers]

    def row_orders(self) -> Iterator[NDArray[np.int64]]:
        """The order of the rows in each epoch."""
        rng = np.random.default_rng([self.seed, 1])
        return (rng.permutation(len(self.x)) for _ in range(self.setting.epochs))


def train_networks(jobs: Sequence[NetworkJob]) -> Iterator[tuple[int, Network]]:
    """Yield each job's index and network, stack by stack."""
    alike: dict[object, list[int]] = defaultdict(list)
    for index, job in enumerate(jobs):
        alike[replace(job.setting, rate=0, penalty=bool(job.setting.penalty)), job.widths, job.batches].append(index)
    for indices in alike.values():
        first = jobs[indices[0]]
        size = sum((before + 1) * after for before, after in pairwise(first.widths))
        for stack in np.array_split(indices, min(math.ceil(len(indices) * size / _PARAMETERS_AT_ONCE), len(indices))):
            for index, parameters in zip(stack, _train_stack([jobs[index] for index in stack]), strict=True):
                setting = jobs[index].setting
                yield int(index), Network(np.array(first.widths), parameters, setting.activation, setting.components)


def batch_losses(outputs: torch.Tensor, y: torch.Tensor, weights: torch.Tensor, components: int) -> torch.Tensor:
    """The summed loss of tensors `[network, row, ...]`, in which `weights` is zero for padding and missing targets."""
    if not components:
        return ((outputs - y).square() * weights).sum()
    logits, means, log_sigmas = outputs.split([components, *[components * y.shape[2]] * 2], dim=2)
    means, log_sigmas = (part.unflatten(2, (components, -1)) for part in (means, log_sigmas))
    log_sigmas = log_sigmas.clamp(min=LOWEST_LOG_SIGMA)
    surprise = 0.5 * ((y[:, :, None] - means) * torch.exp(-log_sigmas)).square() + log_sigmas
    likelihood = torch.logsumexp(logits.log_softmax(2) - (surprise * (weights > 0)[:, :, None]).sum(3), dim=2)
    return -(likelihood * weights.amax(2)).sum()


def _train_stack(jobs: Sequence[NetworkJob]) -> NDArray[np.float32]:
    setting, batches = jobs[0].setting, jobs[0].batches
    initial = [torch.from_numpy(np.stack(layer)) for layer in zip(*(job.initial_layers() for job in jobs), strict=True)]
    parameters = [part.clone().requires_grad_() for layer in initial for part in (layer[:, :-1], layer[:, -1:])]
    moments = [(torch.zeros_like(part), torch.zeros_like(part)) for part in parameters]
    rates = torch.tensor([job.setting.rate for job in jobs], dtype=torch.float32)[:, None, None]
    decays = torch.tensor([job.setting.penalty / job.y.size for job in jobs], dtype=torch.float32)[:, None, None]
    activate = getattr(torch.nn.functional, setting.activation)

    for step, (outputs, y, weights) in enumerate(_stacked_batches(jobs), start=1):
        for index in range(0, len(parameters), 2):
            outputs = torch.baddbmm(parameters[index + 1], activate(outputs) if index else outputs, parameters[index])
        gradients = torch.autograd.grad(batch_losses(outputs, y, weights, setting.components), parameters)
        annealing = (1 + math.cos(math.pi * (step - 1) / (setting.epochs * batches))) / 2 if setting.penalty else 1
        with torch.no_grad():
            if setting.penalty:
                for gradient, layer_weights in zip(gradients[::2], parameters[::2], strict=True):
                    gradient.addcmul_(layer_weights, decays)
            _adam_step(parameters, gradients, moments, rates * annealing, step)
    return torch.cat([part.detach().flatten(1) for part in parameters], dim=1).numpy()


def _adam_step(
    parameters: Sequence[torch.Tensor],
    gradients: Sequence[torch.Tensor],
    moments: Sequence[tuple[torch.Tensor, torch.Tensor]],
    rates: torch.Tensor,
    step: int,
) -> None:
    """Adam with a rate for each network, which torch's own does not offer."""
    first, second = ADAM_BETAS
    correction = math.sqrt(1 - second**step)
    rates = rates * (-correction / (1 - first**step))
    for part, gradient, (mean, square) in zip(parameters, gradients, moments, strict=True):
        mean.lerp_(gradient, 1 - first)
        square.lerp_(gradient.square_(), 1 - second)
        part.addcmul_(mean / square.sqrt().add_(ADAM_EPSILON * correction), rates)


def _stacked_batches(jobs: Sequence[NetworkJob]) -> Iterator[tuple[torch.Tensor, ...]]:
    """Inputs, targets and loss weights for each step. A short last batch is padded with rows of no weight."""
    batch, length = jobs[0].setting.batch, jobs[0].setting.batch * jobs[0].batches
    inputs, targets = jobs[0].x.shape[1], jobs[0].y.shape[1]
    rows = np.zeros((len(jobs), length, inputs + 2 * targets), dtype=np.float32)
    for padded, job in zip(rows, jobs, strict=True):
        padded[: len(job.x)] = np.hstack([job.x, np.nan_to_num(job.y), ~np.isnan(job.y)])
    present = (np.arange(length) < np.array([[len(job.x)] for job in jobs])).reshape(len(jobs), -1, batch)
    shares = (1 / (targets * present.sum(axis=2))).astype(np.float32).repeat(batch, axis=1)
    order = np.tile(np.arange(length), (len(jobs), 1))
    for orders in zip(*(job.row_orders() for job in jobs), strict=True):
        order[present.reshape(order.shape)] = np.concatenate(orders)
        shuffled = rows[np.arange(len(jobs))[:, None], order]
        shuffled[:, :, -targets:] *= shares[:, :, None]
        for block in torch.from_numpy(shuffled).split(batch, dim=1):
            yield tuple(part.contiguous() for part in block.split([inputs, targets, targets], dim=2))
