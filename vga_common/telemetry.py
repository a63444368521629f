"""Keeps our dependencies from reporting to their makers."""

import os
import sys

OPT_OUTS = {
    # ONNX Runtime would store a device id, and send events about each model to Microsoft.
    "ORT_DISABLE_TELEMETRY": "1",
    # The Hub's client, hf-xet and transformers all read this one.
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "VLLM_NO_USAGE_STATS": "1",
}


def turn_off() -> None:
    """Each library reads its variable as it loads, so every package of ours does this before all else.

    Child processes inherit the variables. A value that the user has set is kept.
    """
    for name, value in OPT_OUTS.items():
        if not os.environ.get(name):
            os.environ[name] = value
    # If ONNX Runtime is loaded already, it has missed the variable, but its events can still be stopped.
    if runtime := sys.modules.get("onnxruntime"):
        runtime.disable_telemetry_events()
