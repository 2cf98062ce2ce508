"""Fits the verifier's network to labelled patches. This is the only module that needs PyTorch."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from footfall.base.arrays import Bytes, Ints
from footfall.vision.network import DENSE, PATCH_UNIT, PATCH_ZERO, Network, each_layer
from footfall.vision.verifier import (
    ACROSS,
    GROWTH,
    MOTOR,
    MOTOR_PRIOR,
    OFFSET_UNIT,
    RIDER,
    SCORE,
    SHIFT_X,
    SHIFT_Y,
    SPREAD,
    SPREAD_UNIT,
)

BATCH = 384
WARM_UP, COOL_DOWN = 0.01, 0.85  # shares of the steps, over which the rate rises from zero and falls to it
MUON_RATE, ADAM_RATE, WEIGHT_DECAY = 0.005, 0.002, 0.03
BOX_WORTH, SHIFT_WORTH, RIDER_WORTH = 0.35, 0.8, 0.7  # beside the score's loss
AXIS_SPREADS = (0.7, 1.0, 1.3)  # across, down and growth, as multiples of the one spread that the network gives
EASY_SCORE, EASY_SHARE = -4.5, 0.2  # of the empty patches that last scored under this, only this share is shown again
MIRRORED_CHANNELS = [1, 0, 3, 2, 4, 5, 6, 7]


def random_network(layers: Ints, random: Generator) -> Network:
    weights = [
        random.normal(0, (2 / layer.inputs) ** 0.5, (layer.outputs, 1 + layer.inputs)) for layer in each_layer(layers)
    ]
    weights[-1] *= 0.1
    return Network(layers, np.concatenate([each.ravel() for each in weights]).astype(np.float32))


class Learner:
    def __init__(self, network: Network, steps: int = 1, rate: float = 1.0) -> None:
        """`rate` multiplies the usual learning rates, which rise and fall over so many steps."""
        self._table, self._layers = network.layers, list(each_layer(network.layers))
        sizes = [layer.outputs * (1 + layer.inputs) for layer in self._layers]
        flat = torch.tensor(network.weights).split(sizes)
        rows = [own.view(layer.outputs, -1) for own, layer in zip(flat, self._layers, strict=True)]
        self._biases = [own[:, 0].clone().requires_grad_() for own in rows]
        self._weights = [own[:, 1:].clone().requires_grad_() for own in rows]
        optimisers = [
            torch.optim.Muon(self._weights[:-1], MUON_RATE * rate, WEIGHT_DECAY),
            torch.optim.AdamW([self._weights[-1], *self._biases], ADAM_RATE * rate, weight_decay=0),
        ]

        def schedule(step: int) -> float:
            return min((step + 1) / (WARM_UP * steps), 1, max(steps - step, 0) / (COOL_DOWN * steps))

        self._schedulers = [torch.optim.lr_scheduler.LambdaLR(optimiser, schedule) for optimiser in optimisers]

    def network(self) -> Network:
        rows = [torch.column_stack(pair).detach().flatten() for pair in zip(self._biases, self._weights, strict=True)]
        return Network(self._table, torch.cat(rows).numpy())

    def outputs(self, patches: torch.Tensor) -> torch.Tensor:
        values = ((patches.float() - PATCH_ZERO) / PATCH_UNIT).permute(0, 3, 1, 2)
        # Half precision trains half again as fast where the processor has it, and far slower where it has not.
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            for layer, weights, biases in zip(self._layers[:-1], self._weights, self._biases, strict=False):
                if layer.stride == DENSE:
                    values = functional.linear(_flattened(values), weights, biases).relu_()
                else:
                    kernels = weights.view(layer.outputs, 3, 3, -1).permute(0, 3, 1, 2)
                    values = functional.conv2d(values, kernels, biases, layer.stride, 1).relu_()
        return functional.linear(_flattened(values).float(), self._weights[-1], self._biases[-1])

    def learn(
        self, patches: Bytes, targets: np.ndarray, steps: int, random: Generator, advance: Callable[[float], None]
    ) -> None:
        """Take the next steps of the schedule. `advance` is given each one's loss."""
        easy, order = np.zeros(len(patches), bool), np.empty(0, int)
        for _ in range(steps):
            while len(order) < BATCH:
                order = np.append(
                    order, random.permutation(np.flatnonzero(~easy | (random.random(len(easy)) < EASY_SHARE)))
                )
            chosen, order = order[:BATCH], order[BATCH:]
            batch, wanted = _half_mirrored(patches[chosen], targets[chosen])
            outputs = self.outputs(batch)
            loss = _loss(outputs, wanted, torch.tensor(np.where(easy[chosen], 1 / EASY_SHARE, 1), dtype=torch.float32))
            easy[chosen] = (outputs[:, SCORE].detach().numpy() < EASY_SCORE) & (wanted["person"] == 0)
            loss.backward()
            for scheduler in self._schedulers:
                scheduler.optimizer.step()
                scheduler.optimizer.zero_grad()
                scheduler.step()
            advance(loss.item())


def _flattened(values: torch.Tensor) -> torch.Tensor:
    return values.permute(0, 2, 3, 1).flatten(1) if values.dim() == 4 else values


def _half_mirrored(patches: Bytes, targets: np.ndarray) -> tuple[torch.Tensor, np.ndarray]:
    half = len(patches) // 2
    patches[:half] = patches[:half, :, ::-1].take(MIRRORED_CHANNELS, axis=3)
    targets["box"][:half, 0] *= -1
    targets["shift"][:half, 0] *= -1
    return torch.from_numpy(patches), targets


def _loss(outputs: torch.Tensor, targets: np.ndarray, worth: torch.Tensor) -> torch.Tensor:
    """Cross-entropy for the scores, and Laplace's likelihood for the box, which teaches the spread as well."""
    person, box, shift, rider, motor = (torch.from_numpy(targets[name].copy()) for name in targets.dtype.names or ())
    loss = worth * functional.binary_cross_entropy_with_logits(outputs[:, SCORE], person, reduction="none")
    spread = outputs[:, SPREAD].clamp(-1.6, 3)
    errors = (outputs[:, ACROSS : GROWTH + 1] - box.nan_to_num()).abs() * (OFFSET_UNIT / SPREAD_UNIT)
    misplaced = (errors / torch.tensor(AXIS_SPREADS)).mean(dim=1) * torch.exp(-spread) + spread
    loss += BOX_WORTH * (0.3 + 0.7 * person) * ~box[:, 0].isnan() * misplaced
    shifted = (outputs[:, SHIFT_X : SHIFT_Y + 1] - shift.nan_to_num()).abs().sum(dim=1)
    loss += SHIFT_WORTH * person * ~shift[:, 0].isnan() * shifted
    for odds, wanted in ((outputs[:, RIDER], rider), (outputs[:, MOTOR] + MOTOR_PRIOR, motor)):
        wrong = functional.binary_cross_entropy_with_logits(odds, wanted.nan_to_num(), reduction="none")
        loss += RIDER_WORTH * person * ~wanted.isnan() * wrong
    return loss.mean()
