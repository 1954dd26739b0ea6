"""AdamW (Loshchilov and Hutter 2019), applied to each tensor as soon as the backward pass has its gradient.

A gradient is then used while it is still in the processor's cache, and no more than one is ever held. Weights that are
multiplied in 16 bits are updated in a 32-bit copy (Micikevicius et al. 2018).
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch.optim.adamw import adamw

_LARGEST_NORM = 0.05  # Each tensor's gradient is clipped by itself, since the others are not known yet.
_SETTINGS = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.01, "amsgrad": False, "maximize": False}


class AdamW:
    def __init__(self, factors: dict[str, float], network: torch.nn.Module) -> None:
        """Each parameter in `factors` learns at that multiple of `rate`. The network must still be in 32 bits."""
        self._parameters = {name: network.get_parameter(name) for name in factors}
        self._factors, self.rate = factors, 0.0
        self.weights = {name: parameter.detach() for name, parameter in self._parameters.items()}
        self.moments = {}
        for name, weight in self.weights.items():
            self.moments[f"{name}/mean"] = torch.zeros_like(weight)
            self.moments[f"{name}/square"] = torch.zeros_like(weight)
            self.moments[f"{name}/count"] = weight.new_zeros(())

    @contextmanager
    def updating(self) -> Iterator[None]:
        """Let each backward pass within the block update the parameters."""
        with ExitStack() as undo:
            for name, parameter in self._parameters.items():
                undo.callback(parameter.register_post_accumulate_grad_hook(partial(self._update, name)).remove)
            yield

    @torch.no_grad()
    def restore(self, saved: dict[str, torch.Tensor]) -> None:
        """Take the weights from a checkpoint, and the moments if it has them."""
        for name, tensor in (self.weights | self.moments).items():
            if name in saved:
                tensor.copy_(saved[name])
        for name, parameter in self._parameters.items():
            parameter.copy_(self.weights[name])

    @torch.no_grad()
    def _update(self, name: str, parameter: torch.Tensor) -> None:
        weight, rate = self.weights[name], self.rate * self._factors[name]
        mean, square, count = (self.moments[f"{name}/{part}"] for part in ("mean", "square", "count"))
        gradient = parameter.grad.float().contiguous()
        norm = gradient.view(-1).dot(gradient.view(-1)).sqrt()
        gradient.mul_((_LARGEST_NORM / norm).clamp(max=1))
        adamw([weight], [gradient], [mean], [square], [], [count], fused=True, lr=rate, **_SETTINGS)
        parameter.grad = None
        if parameter.dtype != weight.dtype:
            parameter.copy_(weight)
