"""Where a torch network runs, and how its linear layers, which are nearly all of its work, are multiplied."""

import torch
from llvmlite.binding import get_host_cpu_features

DEVICE = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else torch.device("cpu")


def has_bfloat16() -> bool:
    """Return whether the device multiplies 16-bit numbers itself. Where they are emulated, they are slower than 32."""
    if DEVICE.type == "cpu":
        return torch.backends.cpu.get_cpu_capability() == "AVX512" and get_host_cpu_features().get("avx512bf16", False)
    return DEVICE.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def speed_up(network: torch.nn.Module, bfloat16: bool) -> None:
    """Give the linear layers their fastest form, in place. In 16 bits the network must then run under autocast."""
    has_onednn = DEVICE.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    for layer in network.modules():
        if type(layer) is not torch.nn.Linear:
            continue
        if bfloat16:  # Autocast alone would convert the weights anew for each batch.
            layer.to(torch.bfloat16)
        elif has_onednn and torch.backends.mkldnn.is_available():
            layer.__class__ = _OneDnnLinear


class _OneDnnLinear(torch.nn.Linear):
    """For 32 bits torch would call MKL, which has half of oneDNN's speed on AMD's processors."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return super().forward(inputs.contiguous().to_mkldnn()).to_dense()
