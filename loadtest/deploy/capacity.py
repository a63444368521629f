"""The capacity plan in docs/reference/cluster.md: python -m loadtest.deploy.capacity

A calculation for LLaVA-NeXT Mistral 7B in bfloat16 on an 80 GB SXM A100. It measures nothing.
"""

import math
from typing import Annotated

import typer

_PEAK_FLOPS, _PEAK_BYTES = 312e12, 2039e9
_LANGUAGE_PARAMETERS, _LAYERS, _WIDTH = 7.11e9, 32, 4096  # Embeddings need no arithmetic.
_TOWER_FLOPS = 0.37e12  # 577 tokens through 23 layers of CLIP ViT-L
_KV_BYTES = 2 * _LAYERS * 8 * 128 * 2  # per token: keys and values of 8 heads
_PATHS = {"anyres": (1968, 5), "336": (576, 1)}  # image tokens and views of a 1080x1920 screen
_TEXT_TOKENS = 60
REPLY_TOKENS = 40
_GATEWAY_CORES = 2 * 0.7  # the chart's request, at its autoscaler's target
_RELEASE_GPUS = 25
_MEASURED = "A gateway's core-seconds for a new screen and a follow-up, from loadtest.deploy.gateway_cpu."


def main(
    with_ocr: Annotated[tuple[float, float], typer.Option(help=_MEASURED)] = (0.775, 0.031),
    without_ocr: Annotated[tuple[float, float], typer.Option(help=_MEASURED)] = (0.058, 0.009),
    flops_share: Annotated[float, typer.Option(help="Of peak, while reading a prompt.")] = 0.5,
    bandwidth_share: Annotated[float, typer.Option(help="Of peak, while writing a reply.")] = 0.75,
    reply_tokens: int = REPLY_TOKENS,
    in_flight: Annotated[int, typer.Option(help="Requests per engine.")] = 8,
    new_screens: Annotated[float, typer.Option(help="Their share of the requests.")] = 0.6,
    busy: Annotated[float, typer.Option(help="The share of the GPUs' capacity to plan for.")] = 0.7,
) -> None:
    def gpu_seconds(path: str, is_new: bool) -> float:
        image, views = _PATHS[path]
        context = image + _TEXT_TOKENS
        read, attended = (context, context / 2) if is_new else (_TEXT_TOKENS, context)
        flops = (
            read * (2 * _LANGUAGE_PARAMETERS + 4 * _LAYERS * _WIDTH * attended)
            + is_new * views * _TOWER_FLOPS
        )
        # A step reads the weights once for the whole batch, and each request's own cache.
        moved = reply_tokens * (2 * _LANGUAGE_PARAMETERS / in_flight + _KV_BYTES * context)
        return flops / (flops_share * _PEAK_FLOPS) + moved / (bandwidth_share * _PEAK_BYTES)

    def mixed(new: float, follow_up: float) -> float:
        return new_screens * new + (1 - new_screens) * follow_up

    print("| Path | New screen | Follow-up | Requests a second | Mean time in the engine |", end=" ")
    print("Gateway cores, with OCR | Without |\n" + "|---" * 7 + "|")
    rates = []
    for path in _PATHS:
        new, follow_up = gpu_seconds(path, True), gpu_seconds(path, False)
        rates.append(rate := 1 / mixed(new, follow_up))
        times = f"{new * 1000:.0f} ms | {follow_up * 1000:.0f} ms"
        cores = f"{rate * mixed(*with_ocr):.1f} | {rate * mixed(*without_ocr):.1f}"
        print(f"| {path} | {times} | {rate:.1f} | {in_flight / rate:.1f} s | {cores} |")

    print("\n| A100s | Releases | Requests a second, anyres | Gateways | Requests a second, 336 | Gateways |")
    print("|---" * 6 + "|")
    for gpus in (1, 8, 25, 200, 1000):
        cells = [f"{gpus:,}", str(math.ceil(gpus / _RELEASE_GPUS))]
        for rate in rates:
            total = gpus * rate * busy
            cells += [f"{total:,.0f}", f"{max(2, math.ceil(total * mixed(*with_ocr) / _GATEWAY_CORES)):,}"]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    typer.run(main)
