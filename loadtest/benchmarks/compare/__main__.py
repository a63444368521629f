"""python -m loadtest.benchmarks.compare SCREENS_DIR"""

import os
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import torch
import typer
from typer import Option

from app.embedded import EMBEDDED_MODEL
from app.engines.vllm.launch import hardware_flags, has_gpu
from loadtest.benchmarks.compare import launch, report
from loadtest.benchmarks.compare import results as r
from loadtest.benchmarks.compare.inputs import Screens
from loadtest.benchmarks.compare.turn import Turn
from model_store.formats.adapter import base_of
from model_store.formats.checkpoint import is_adapter
from model_store.resolve import resolve
from screens.image import content_id
from screens.prompt.families import SmolVlm, load_family
from vga_common.errors import InputError

_CAPABILITIES = {
    "AVX2": ("avx2",),
    "AVX-512": ("avx512_f",),
    "VNNI": ("avx_vnni", "avx512_vnni"),
    "bf16": ("avx512_bf16", "amx_bf16", "bf16"),
}


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Real screenshots.")],
    model: str = EMBEDDED_MODEL,
    count: Annotated[int, Option(min=1, help="Runs of the short workloads; the long get a third.")] = 6,
    peer_edge: Annotated[
        int, Option(min=1, help="SmolVLM's size.longest_edge, for all peers but stock.")
    ] = 1024,
    llama_edge: Annotated[
        int | None, Option(min=1, help="Another for llama.cpp, which tiles differently.")
    ] = None,
    gguf: Annotated[Path | None, Option(exists=True, help="The base model, for llama.cpp.")] = None,
    mmproj: Annotated[Path | None, Option(exists=True, help="Its projector, for llama.cpp.")] = None,
    llama_server: Annotated[
        Path | None,
        Option(exists=True, help="A build for this machine. The default, conda-forge's, uses no AVX."),
    ] = None,
    peer: Annotated[list[str] | None, Option(help="NAME=URL of a further, running server.")] = None,
    only: Annotated[
        list[str] | None, Option(help="Run this contender, and keep the others' results.")
    ] = None,
    out: Annotated[Path, Option(help="For times.json, table.md and chart.png.")] = Path("vga-compare"),
) -> None:
    """Time the gateway and its peers in turn. It starts the servers on loopback, and stops them."""
    screens = Screens.shuffled(folder)
    try:
        outputs = report.output_folder(out, [*screens.files, gguf, mmproj, llama_server])
    except InputError as error:
        raise typer.BadParameter(str(error)) from None
    family = load_family(resolve(model, weights=False).folder)
    base = base_of(Path(model)) if is_adapter(Path(model)) else model
    edge, llama_edge = (peer_edge, llama_edge or peer_edge) if isinstance(family, SmolVlm) else (None, None)
    llama = launch.llama_cpp(llama_server, gguf, mmproj, llama_edge)

    # The fast peers go first, so that a slow one can skip the longest workloads.
    lineup: dict[str, Callable[[Turn], None]] = {
        r.LLAMA: lambda turn: turn.peer(llama, _settings(llama_edge, generic=not llama_server)),
        r.TUNED: lambda turn: turn.peer(launch.tuned_vllm(base, edge), _settings(edge)),
        r.TRANSFORMERS: lambda turn: turn.peer(launch.transformers_serve(base, edge), _settings(edge)),
        r.STOCK: lambda turn: turn.peer(launch.stock_vllm(base), front_cpu=True),
        r.ON_VLLM: lambda turn: turn.on_vllm(model, family),
        r.LOCAL: lambda turn: turn.local(model),
    }
    for name, _, url in (each.partition("=") for each in peer or ()):
        if not url or name in lineup:
            raise typer.BadParameter(f"--peer {name}: give NAME=URL, with a name of its own.")
        lineup[name] = partial(Turn.peer, start=launch.running(url))
    if unknown := set(only or ()) - set(lineup):
        raise typer.BadParameter(f"--only {min(unknown)}: the contenders are {', '.join(lineup)}.")

    names = " ".join(file.name for file in sorted(screens.files))
    results = r.Results(f"{base} on {_machine()}", content_id(names.encode()))
    if only and (out / "times.json").exists():
        try:
            results.resume(out / "times.json")
        except ValueError as error:
            raise typer.BadParameter(f"Cannot add to {out / 'times.json'}: {error}.") from None
    out.mkdir(parents=True, exist_ok=True)
    failed = False
    for name, run in lineup.items():
        if not only or name in only:
            failed |= not Turn(name, results, screens, count).play(run) and name in r.OURS
            report.publish(results, outputs)
    print(report.table(results))
    if failed:
        raise typer.Exit(1)


def _settings(edge: int | None, generic: bool = False) -> str:
    return ", ".join([f"edge {edge}"] * bool(edge) + ["generic build"] * generic)


def _machine() -> str:
    cpu = torch.cpu.get_capabilities()
    has = (name if any(map(cpu.get, keys)) else f"no {name}" for name, keys in _CAPABILITIES.items())
    cores = f"{len(os.sched_getaffinity(0))} cores of {cpu.get('cpu_name', 'a CPU')} ({', '.join(has)})"
    # Asking CUDA would leave this process holding some of the GPU's memory.
    gpu = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader", "--id=0"]
    card = subprocess.check_output(gpu, text=True).strip() if shutil.which(gpu[0]) else "a GPU"
    return f"{f'{card} and ' if has_gpu() else ''}{cores}, {hardware_flags(has_gpu())[1]}"


if __name__ == "__main__":
    typer.run(main)
