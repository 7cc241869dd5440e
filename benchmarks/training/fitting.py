"""The network in PyTorch, and fitting it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from subtractors.steady.attention import TILE
from subtractors.steady.evidence import CUES
from subtractors.steady.network import (
    CODES,
    CONTEXTS,
    CUE_ONE,
    DILATIONS,
    HEAVIEST_ROW,
    KEPT_CODES,
    LARGEST_VALUE,
    ONE,
    Weights,
)
from training.examples import Example


class _Regime(NamedTuple):
    batch: int
    rate: float
    miss: float  # what it costs, in false alarms
    first_entropy: float  # its share of the loss


# A miss costs an F-measure of 0.8 half as much again as a false alarm, and one of 0.95 hardly more.
_AFRESH, _REFINING = _Regime(4, 0.009, 1.5, 1.0), _Regime(8, 0.003, 1.1, 0.2)
_DECAY, _LAST_ENTROPY = 0.01, 0.2
_HEAVIEST = 6.0  # times the mean, that one window's loss may weigh
_UPSIDE_DOWN = 0.2  # shadows mostly lie below things, but not under every camera


def _depthwise(channels: int, dilation: int) -> nn.Conv2d:
    return nn.Conv2d(channels, channels, 3, padding=dilation, dilation=dilation, groups=channels, bias=False)


class Network(nn.Module):
    """Tensors are [window, y, x, channel]. Names are those of `Weights`."""

    def __init__(self) -> None:
        super().__init__()
        self.encode, self.pool = nn.Linear(len(CUES), CODES), nn.Linear(CODES, CONTEXTS)
        self.context_filters = nn.ModuleList(_depthwise(CONTEXTS, dilation) for dilation in DILATIONS)
        self.context_mixes = nn.ModuleList(nn.Linear(CONTEXTS, CONTEXTS) for _ in DILATIONS)
        self.report, self.filters = nn.Linear(CONTEXTS, KEPT_CODES), _depthwise(KEPT_CODES, 1)
        self.mix, self.score = nn.Linear(KEPT_CODES, KEPT_CODES), nn.Linear(KEPT_CODES, 1)
        for layer in (self.encode, self.mix):  # so that no channel starts out dead
            nn.init.constant_(layer.bias, 0.3)

    def forward(self, cues: torch.Tensor, active: torch.Tensor) -> torch.Tensor:
        def first(planes: torch.Tensor) -> torch.Tensor:
            return planes.permute(0, 3, 1, 2)

        def last(planes: torch.Tensor) -> torch.Tensor:
            return planes.permute(0, 2, 3, 1)

        def limited(values: torch.Tensor, least: float = 0) -> torch.Tensor:
            return functional.hardtanh(values, least, LARGEST_VALUE)

        cells = active[..., None]
        codes = limited(self.encode(cues)) * cells.repeat_interleave(TILE, 1).repeat_interleave(TILE, 2)
        context = limited(self.pool(last(functional.avg_pool2d(first(codes), TILE)))) * cells
        for spread, mix in zip(self.context_filters, self.context_mixes, strict=True):
            around = limited(last(spread(first(context))), -LARGEST_VALUE)
            context = limited(context + mix(around).relu()) * cells
        reports = first(limited(self.report(context), -LARGEST_VALUE) * cells)
        reports = functional.interpolate(reports, scale_factor=TILE, mode="bilinear")
        hidden = limited(last(self.filters(first(codes[..., :KEPT_CODES].contiguous())) + reports))
        return self.score(limited(self.mix(hidden)))[..., 0]

    @torch.no_grad()
    def keep_in_range(self) -> None:
        """Of the product's fixed-point numbers."""
        largest = LARGEST_VALUE - 1 / ONE
        for values in self.parameters():
            values.clamp_(-largest, largest)
            if values.dim() > 1:
                sizes = values.abs().sum(tuple(range(1, values.dim())), keepdim=True)
                values *= (HEAVIEST_ROW / sizes).clamp(max=1)

    @torch.no_grad()
    def take(self, weights: Weights) -> None:
        for name, array in weights._asdict().items():
            module = getattr(self, name)
            pairs = (
                zip(module, array, strict=True) if isinstance(module, nn.ModuleList) else [(module, array)]
            )
            for layer, whole in pairs:
                values = torch.from_numpy(whole / ONE)
                if layer.bias is None:
                    layer.weight[:, 0] = values
                else:
                    layer.weight[:], layer.bias[:] = values[:, :-1], values[:, -1]

    def weights(self) -> Weights:
        def array(layer: nn.Module) -> np.ndarray:
            if isinstance(layer, nn.ModuleList):
                return np.stack([array(each) for each in layer])
            values = (
                layer.weight[:, 0] if layer.bias is None else torch.column_stack([layer.weight, layer.bias])
            )
            return np.rint(values.detach().numpy() * ONE).astype(np.int16)

        return Weights(*(array(getattr(self, name)) for name in Weights._fields))


def _errors(
    network: Network,
    cues: torch.Tensor,
    active: torch.Tensor,
    target: torch.Tensor,
    entropy: float,
    miss: float,
) -> torch.Tensor:
    """Of each window: a mix of cross-entropy and the expected number of wrong pixels."""
    wrongness = network(cues.float() * (1 / CUE_ONE), active.float()) * (1 - 2.0 * target)
    errors = entropy * functional.softplus(wrongness) + (1 - entropy) * wrongness.sigmoid()
    return (errors * ((target == 0) + miss * (target == 1))).sum((1, 2))


def fit(examples: Sequence[Example], steps: int, start: Weights | None = None, seed: int = 0) -> Weights:
    """The loss passes from cross-entropy to the expected errors, which wrong labels cannot dominate."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    random, network = np.random.default_rng(seed), Network()
    regime = _REFINING if start else _AFRESH
    if start:
        network.take(start)
    optimiser = torch.optim.AdamW(network.parameters(), regime.rate, betas=(0.9, 0.98), weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, regime.rate, total_steps=steps, pct_start=0.08, cycle_momentum=False
    )
    typical = 0.0
    for step in range(steps):
        batch = [examples[index] for index in random.integers(len(examples), size=regime.batch)]
        cues, active, target, weight = (torch.from_numpy(np.stack(each)) for each in zip(*batch, strict=True))
        flips = [axis for axis, share in ((1, _UPSIDE_DOWN), (2, 0.5)) if random.random() < share]
        cues, active, target = (each.flip(flips) for each in (cues, active, target))
        entropy = _LAST_ENTROPY + (regime.first_entropy - _LAST_ENTROPY) * max(1 - 2.5 * step / steps, 0)
        losses = _errors(network, cues, active, target, entropy, regime.miss) * weight.float()
        typical += (float(losses.detach().mean()) - typical) / min(step + 1, 100)
        optimiser.zero_grad()
        (losses * (_HEAVIEST * typical / (losses.detach() + 1e-12)).clamp(max=1)).mean().div(
            typical
        ).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimiser.step()
        network.keep_in_range()
        schedule.step()
    return network.weights()
