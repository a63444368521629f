"""The command line that starts vLLM for the gateway."""

import json
import re
import shutil
from pathlib import Path

from app.embedded import is_embedded, resolve_served
from app.engines.vllm.plugin import INT8_AND_MERGED_PATCHES
from app.limits import MAX_IMAGES
from model_store.hub import cached
from vga_common.pins import PINS

_ALWAYS = [
    *("--max-model-len", "auto"),
    *("--limit-mm-per-prompt", json.dumps({"image": MAX_IMAGES})),
    # The gateway sends every sampling option, so that both engines answer alike.
    *("--generation-config", "vllm"),
    "--enable-prefix-caching",
    "--enable-prompt-tokens-details",
    # The gateway sets these to get SmolVLM's single view, and to keep images in order. Callers cannot.
    "--trust-request-mm-kwargs",
    "--trust-request-chat-template",
    # Tool calls are parsed in Qwen's format, which the gateway's prompt explains to other families.
    *("--enable-auto-tool-choice", "--tool-call-parser", "hermes"),
    *("--shutdown-timeout", "60"),
    "--disable-uvicorn-access-log",
]
_A100 = [
    *("--dtype", "bfloat16"),
    *("--gpu-memory-utilization", "0.92"),
    # The default of 2048 is one anyres prompt; this takes four in a step.
    *("--max-num-batched-tokens", "8192"),
    *("--max-num-seqs", "128"),
    # Answers quote the screen's text, so guessing from the prompt pays.
    *("--speculative-config", json.dumps({"method": "ngram", "num_speculative_tokens": 3})),
]
_CPU = [
    # Compiling takes minutes on a few cores.
    "--enforce-eager",
    *("--kv-cache-memory-bytes", str(2 * 2**30)),
    # The default of 128 is longer than a single view, which would then never be cached.
    *("--block-size", "32"),
    *("--max-num-seqs", "16"),
]


def has_gpu() -> bool:
    return bool(shutil.which("nvidia-smi")) or Path("/dev/nvidiactl").exists()


def hardware_flags(gpu: bool) -> list[str]:
    if gpu:
        return _A100
    from app.engines.hardware import fastest_dtype

    return ["--dtype", fastest_dtype("cpu"), *_CPU]


def vllm_command(model: str, gpu: bool, extra: list[str]) -> list[str]:
    """`extra` comes last, and vLLM takes the last of a repeated flag."""
    flags = ["--host", "127.0.0.1", "--port", "8001", *_ALWAYS, *hardware_flags(gpu)]
    if is_embedded(model) and not gpu:
        flags += ["--additional-config", json.dumps({INT8_AND_MERGED_PATCHES: True})]
    return ["vllm", "serve", *_source(model), *flags, *extra]


def _source(model: str) -> list[str]:
    """The arguments that name the model. vLLM fetches a Hub id itself."""
    if Path(model).exists() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        resolved = resolve_served(model)
        return [resolved.source, "--served-model-name", f"{resolved.name}@{resolved.version}", model]
    if model not in PINS:
        return [model]
    # Given an id, vLLM does not start without the network, even with every file cached.
    if folder := cached(model, weights=True):
        return [str(folder), "--served-model-name", f"{model}@{PINS[model]}", model]
    return [model, "--revision", PINS[model]]
