"""The command line that starts vLLM for the gateway."""

import json
import logging
import re
import shutil
from pathlib import Path

from app.embedded import is_embedded, resolve_served
from app.engines.vllm.plugin import INT8_AND_MERGED_PATCHES
from app.limits import MAX_IMAGES
from model_store.hub import cached, snapshot
from screens.prompt.families import load_family
from screens.prompt.tools import CallForm
from vga_common.errors import InputError
from vga_common.pins import PINS

_log = logging.getLogger(__name__)

_ALWAYS = [
    *("--max-model-len", "auto"),
    # Left out, video is allowed, and vLLM sets memory aside for the longest one.
    *("--limit-mm-per-prompt", json.dumps({"image": MAX_IMAGES, "video": 0})),
    # vLLM would guess from the template's source, and a wrong guess moves a turn's images to its front.
    *("--chat-template-content-format", "openai"),
    # The gateway sends every sampling option, so that both engines answer alike.
    *("--generation-config", "vllm"),
    "--enable-prefix-caching",
    "--enable-prompt-tokens-details",
    # The gateway sets these to get SmolVLM's single view, and to keep images in order. Callers cannot.
    "--trust-request-mm-kwargs",
    "--trust-request-chat-template",
    "--enable-auto-tool-choice",
    *("--shutdown-timeout", "60"),
    "--disable-uvicorn-access-log",
]
_A100 = [
    *("--dtype", "bfloat16"),
    *("--gpu-memory-utilization", "0.92"),
    # The default of 2048 is one anyres prompt; this takes four in a step.
    *("--max-num-batched-tokens", "8192"),
    *("--max-num-seqs", "128"),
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
    source = _source(model)
    if not any(flag.startswith("--tool-call-parser") for flag in extra):
        flags += ["--tool-call-parser", _call_form(source[0])]
    return ["vllm", "serve", *source, *flags, *extra]


def _call_form(source: str) -> CallForm:
    """For a Hub id this fetches the small files, which vLLM needs anyway."""
    try:
        return load_family(
            Path(source) if Path(source).exists() else snapshot(source, weights=False)
        ).call_form
    except (InputError, OSError) as error:  # The command may be meant for a machine that can fetch them.
        _log.warning(
            "Tool calls will be parsed as hermes; Qwen3.5 needs --tool-call-parser qwen3_xml. %s", error
        )
        return "hermes"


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
