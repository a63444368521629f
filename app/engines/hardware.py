"""The device to run on, and its fastest dtype."""

import torch


def device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def fastest_dtype(on: str) -> str:
    if on == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    if on == "mps":
        return "float16"
    # Where a CPU has no instructions for it, bfloat16 is emulated, and several times slower.
    capabilities = torch.cpu.get_capabilities()
    is_native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return "bfloat16" if is_native else "float32"
