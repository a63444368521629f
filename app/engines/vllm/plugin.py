"""A vLLM plugin that gives LLaVA-NeXT a true 576-token mode: an image of exactly one tile is one view.

Stock vLLM tiles even a 336x336 image, into 1176 tokens. On a CPU, the plugin also speeds up the embedded
model. It imports only what vLLM depends on, so it loads from a `--no-deps` install.
"""

import os
import sys

INT8_AND_MERGED_PATCHES = "vga_shortcuts"
"""The key in `--additional-config` that turns both on. Users' command lines hold it, so it cannot change."""
ONE_PROCESS = {"VLLM_ENABLE_V1_MULTIPROCESSING": "0"}
"""Puts the CPU worker inside the engine's process."""


def register() -> None:
    from vllm import ModelRegistry
    from vllm.platforms import current_platform

    # Even in eager mode, the first request for log-probabilities compiles C++: that takes many seconds,
    # and kills the engine if the compiler fails. The workers, which start later, inherit this.
    if current_platform.is_cpu() and "--enforce-eager" in sys.argv:
        os.environ.setdefault("TORCH_COMPILE_DISABLE", "1")
    # A worker in a process of its own spins for a second after each reply, on the cores that OCR needs next.
    if current_platform.is_cpu() and any(INT8_AND_MERGED_PATCHES in argument for argument in sys.argv):
        os.environ.update(ONE_PROCESS | os.environ)

    # Models are registered by name, so that only the processes that need one import it.
    ModelRegistry.register_model(
        "LlavaNextForConditionalGeneration", "app.engines.vllm.llava:SingleViewLlavaNext"
    )
    if current_platform.is_cpu():
        ModelRegistry.register_model(
            "Idefics3ForConditionalGeneration", "app.engines.vllm.smolvlm:CpuSmolVlm"
        )
