"""The network in PyTorch, and fitting it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from subtractors.steady.attention import TILE
from subtractors.steady.evidence import CUES, FULL
from subtractors.steady.network import CODES, CONTEXTS, DILATIONS, KEPT_CODES, LARGEST_CODE, Weights
from training.examples import IGNORED, Example

_BATCH, _RATE, _DECAY = 8, 0.012, 0.01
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

        cells = active[..., None]
        pixels = cells.repeat_interleave(TILE, 1).repeat_interleave(TILE, 2)
        codes = functional.hardtanh(self.encode(cues), 0, LARGEST_CODE) * pixels
        context = self.pool(last(functional.avg_pool2d(first(codes), TILE))).relu() * cells
        for spread, mix in zip(self.context_filters, self.context_mixes, strict=True):
            context = (context + mix(last(spread(first(context)))).relu()) * cells
        reports = functional.interpolate(
            first(self.report(context) * cells), scale_factor=TILE, mode="bilinear"
        )
        hidden = last(self.filters(first(codes[..., :KEPT_CODES].contiguous())) + reports).relu()
        return self.score(self.mix(hidden).relu())[..., 0]

    def weights(self) -> Weights:
        def array(layer: nn.Module) -> np.ndarray:
            if isinstance(layer, nn.ModuleList):
                return np.stack([array(each) for each in layer])
            values = (
                layer.weight[:, 0] if layer.bias is None else torch.column_stack([layer.weight, layer.bias])
            )
            return values.detach().numpy().copy()

        return Weights(*(array(getattr(self, name)) for name in Weights._fields))


def _errors(
    network: Network, cues: torch.Tensor, active: torch.Tensor, target: torch.Tensor, entropy: float
) -> torch.Tensor:
    """Of each window: a mix of cross-entropy and the expected number of wrong pixels."""
    wrongness = network(cues.float() * (1 / FULL), active.float()) * (1 - 2.0 * target)
    errors = entropy * functional.softplus(wrongness) + (1 - entropy) * wrongness.sigmoid()
    return (errors * (target != IGNORED)).sum((1, 2))


def fit(examples: Sequence[Example], steps: int, seed: int = 0) -> Weights:
    """The loss passes from cross-entropy to the expected errors, which wrong labels cannot dominate."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    random, network = np.random.default_rng(seed), Network()
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, betas=(0.9, 0.98), weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _RATE, total_steps=steps, pct_start=0.08, cycle_momentum=False
    )
    typical = 0.0
    for step in range(steps):
        batch = [examples[index] for index in random.integers(len(examples), size=_BATCH)]
        cues, active, target, weight = (torch.from_numpy(np.stack(each)) for each in zip(*batch, strict=True))
        flips = [axis for axis, share in ((1, _UPSIDE_DOWN), (2, 0.5)) if random.random() < share]
        cues, active, target = (each.flip(flips) for each in (cues, active, target))
        entropy = 0.2 + 0.8 * max(1 - 2.5 * step / steps, 0)
        losses = _errors(network, cues, active, target, entropy) * weight.float()
        typical += (float(losses.detach().mean()) - typical) / min(step + 1, 100)
        optimiser.zero_grad()
        (losses * (_HEAVIEST * typical / (losses.detach() + 1e-12)).clamp(max=1)).mean().div(
            typical
        ).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimiser.step()
        schedule.step()
    return network.weights()
