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
BOX_WORTH, SHIFT_WORTH, RIDER_WORTH = 0.35, 0.8, 0.4  # beside the score's loss
AXIS_SPREADS = (0.7, 1.0, 1.3)  # across, down and growth, as multiples of the one spread that the network gives
EASY_SCORE, EASY_SHARE = -4.5, 0.2  # of the empty patches that last scored under this, only this share is shown again
CLASS_UNITS, CLASS_PASSES, CLASS_DECAY, CLASS_DROPOUT = 48, 30, 0.1, 0.1
USUAL_RIDERS = 0.025  # of the detections in an ordinary street, to which the chance of riding is scaled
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
        return _joined(self._table, self.rows())

    def rows(self) -> list[torch.Tensor]:
        """For each layer, each output's bias and then its weights."""
        return [torch.column_stack(pair).detach() for pair in zip(self._biases, self._weights, strict=True)]

    def outputs(self, patches: torch.Tensor) -> torch.Tensor:
        return functional.linear(self.inputs_of(-1, patches), self._weights[-1], self._biases[-1])

    def inputs_of(self, number: int, patches: torch.Tensor) -> torch.Tensor:
        """What the layer of this number is given."""
        values = ((patches.float() - PATCH_ZERO) / PATCH_UNIT).permute(0, 3, 1, 2)
        # Half precision trains half again as fast where the processor has it, and far slower where it has not.
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            for layer, weights, biases in zip(self._layers[:number], self._weights, self._biases, strict=False):
                if layer.stride == DENSE:
                    values = functional.linear(_flattened(values), weights, biases).relu_()
                else:
                    kernels = weights.view(layer.outputs, 3, 3, -1).permute(0, 3, 1, 2)
                    values = functional.conv2d(values, kernels, biases, layer.stride, 1).relu_()
        return _flattened(values).float()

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


def with_class_units(network: Network, patches: Bytes, targets: np.ndarray, random: Generator) -> Network:
    """Widen the last hidden layer with units that only the rider and the motor read, and fit those two outputs."""
    torch.manual_seed(int(random.integers(2**32)))
    learner = Learner(network)
    *earlier, hidden, last = learner.rows()
    with torch.no_grad():
        batches = (
            _half_mirrored(patches[at : at + BATCH], targets[at : at + BATCH]) for at in range(0, len(patches), BATCH)
        )
        inputs = torch.cat([learner.inputs_of(-2, batch) for batch, _ in batches])
    old_units = functional.linear(inputs, hidden[:, 1:], hidden[:, 0]).relu_()
    mean, spread = inputs.mean(dim=0), inputs.std()
    inputs.sub_(mean).div_(spread)
    units, classes = torch.nn.Linear(inputs.shape[1], CLASS_UNITS), torch.nn.Linear(len(hidden) + CLASS_UNITS, 2)
    optimiser = torch.optim.AdamW([*units.parameters(), *classes.parameters()], weight_decay=CLASS_DECAY)
    order = [chosen for _ in range(CLASS_PASSES) for chosen in torch.randperm(len(inputs)).split(BATCH)]
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, ADAM_RATE, len(order))
    for chosen in order:
        new_units = units(functional.dropout(inputs[chosen], CLASS_DROPOUT)).relu()
        rider, motor = classes(torch.column_stack([old_units[chosen], new_units])).T
        _class_loss(rider, motor, targets[chosen.numpy()]).mean().backward()
        optimiser.step()
        optimiser.zero_grad()
        scheduler.step()
    weights = units.weight / spread
    hidden = torch.vstack([hidden, torch.column_stack([units.bias - weights @ mean, weights])])
    last = functional.pad(last, (0, CLASS_UNITS))
    last[[RIDER, MOTOR]] = torch.column_stack([classes.bias, classes.weight])
    last[RIDER, 0] += torch.tensor(USUAL_RIDERS).logit() - torch.tensor(np.nanmean(targets["rider"])).logit()
    table = network.layers.copy()
    table[-2, 0] += CLASS_UNITS
    return _joined(table, [*earlier, hidden, last])


def _joined(table: Ints, rows: list[torch.Tensor]) -> Network:
    return Network(table, torch.cat([own.detach().flatten() for own in rows]).numpy())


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
    person, box, shift = (torch.from_numpy(targets[name].copy()) for name in ("person", "box", "shift"))
    loss = worth * functional.binary_cross_entropy_with_logits(outputs[:, SCORE], person, reduction="none")
    spread = outputs[:, SPREAD].clamp(-1.6, 3)
    errors = (outputs[:, ACROSS : GROWTH + 1] - box.nan_to_num()).abs() * (OFFSET_UNIT / SPREAD_UNIT)
    misplaced = (errors / torch.tensor(AXIS_SPREADS)).mean(dim=1) * torch.exp(-spread) + spread
    loss += BOX_WORTH * (0.3 + 0.7 * person) * ~box[:, 0].isnan() * misplaced
    shifted = (outputs[:, SHIFT_X : SHIFT_Y + 1] - shift.nan_to_num()).abs().sum(dim=1)
    loss += SHIFT_WORTH * person * ~shift[:, 0].isnan() * shifted
    return (loss + RIDER_WORTH * person * _class_loss(outputs[:, RIDER], outputs[:, MOTOR], targets)).mean()


def _class_loss(rider: torch.Tensor, motor: torch.Tensor, targets: np.ndarray) -> torch.Tensor:
    odds = torch.column_stack([rider, motor + MOTOR_PRIOR])
    wanted = torch.from_numpy(np.column_stack([targets["rider"], targets["motor"]]))
    wrong = functional.binary_cross_entropy_with_logits(odds, wanted.nan_to_num(), reduction="none")
    return (~wanted.isnan() * wrong).sum(dim=1)
