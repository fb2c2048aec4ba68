"""Gradient descent on crops of drills. This alone needs PyTorch: `pip install ".[fit]"`."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from byre_lab.filters.crops import Crops
from byre_lab.filters.drills import STATES
from byre_mhi.filters import CHANNELS, LAYERS
from byre_shared.arrays import Array
from byre_shared.messages.motion import Cue

_BATCH = 64
#: How much each of the log odds counts.
_WEIGHTS = torch.tensor([1.0, 0.7, 0.5, 0.08, 0.3, 0.3])[:, None, None]


class Network(nn.Module):  # type: ignore[misc]
    """`byre_mhi.filters.Filters`, with batch normalisation while it learns."""

    def __init__(self) -> None:
        super().__init__()
        widths = [CHANNELS, *(width for width, _, _ in LAYERS)]
        self.kernels = nn.ModuleList(
            nn.Conv2d(widths[n], width, 3, stride, dilation, dilation, bias=False)
            for n, (width, stride, dilation) in enumerate(LAYERS)
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(width) for width in widths[1:])
        self.lean = nn.Conv2d(2, widths[2], 1, bias=False)
        self.head = nn.Conv2d(widths[-1], len(Cue), 1)
        assert self.head.bias is not None
        self.head.bias.data[:STATES] = -4

    def forward(self, picture: Tensor, lean: Tensor) -> Tensor:
        for n, (_, stride, _) in enumerate(LAYERS):
            out = self.norms[n](self.kernels[n](picture))
            out = functional.relu(out + self.lean(lean) if n == 1 else out, inplace=True)
            picture = out + picture if stride == 1 else out
        cues: Tensor = self.head(picture)
        return cues

    def arrays(self) -> dict[str, Array]:
        """The weights as `Filters` takes them, with the normalisation folded in."""
        state = {name: value.numpy() for name, value in self.state_dict().items()}
        arrays = {
            "lean": state["lean.weight"][..., 0, 0].T,
            "head": state["head.weight"][..., 0, 0].T,
            "head_bias": state["head.bias"],
        }
        for n in range(len(LAYERS)):
            gain = state[f"norms.{n}.weight"] / np.sqrt(state[f"norms.{n}.running_var"] + 1e-5)
            arrays[f"kernel{n}"] = state[f"kernels.{n}.weight"].transpose(2, 3, 1, 0) * gain
            arrays[f"bias{n}"] = state[f"norms.{n}.bias"] - gain * state[f"norms.{n}.running_mean"]
        return {name: array.astype(np.float16) for name, array in arrays.items()}


def _losses(cues: Tensor, wanted: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """Each crop's loss, and the part of it that comes from seeing a mount where there is none."""
    odds, truth = cues[:, :STATES], wanted[:, :STATES]
    surprise = functional.binary_cross_entropy_with_logits(odds, truth, reduction="none")
    # Focal weights, or the many easy cells would drown the few hard ones.
    surprise = surprise * (odds.sigmoid() - truth).abs() * counts[:, :STATES] * _WEIGHTS
    misses = (cues[:, STATES:] - wanted[:, STATES:]).abs() * counts[:, STATES:]
    false = (surprise * (1 - truth))[:, : Cue.WALKING].sum((1, 2, 3))
    return surprise.sum((1, 2, 3)) + 0.03 * misses.sum((1, 2, 3)), false


def fit(
    crops: Crops, steps: int, report: Callable[[int, float, Network], None] | None = None
) -> dict[str, Array]:
    torch.manual_seed(0)
    network = Network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 7e-3, steps, pct_start=0.08, anneal_strategy="linear"
    )
    for step in range(steps):
        picks, batch = crops.batch(_BATCH)
        picture, lean, wanted, counts = (torch.from_numpy(a).permute(0, 3, 1, 2) for a in batch)
        losses, false = _losses(network(picture, lean), wanted, counts)
        optimiser.zero_grad()
        losses.mean().backward()
        optimiser.step()
        schedule.step()
        crops.again([picks[n] for n in false.argsort()[-4:].tolist()])
        if report:
            report(step, losses.mean().item(), network)
    return dict(network.arrays())
