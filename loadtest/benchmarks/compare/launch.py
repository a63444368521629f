"""How each server is started. `edge` is SmolVLM's `size.longest_edge`; None leaves the image as it is."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import gguf
import httpx

from app.engines import hardware
from app.engines.vllm.launch import hardware_flags, has_gpu
from app.engines.vllm.plugin import ONE_PROCESS
from loadtest.benchmarks.compare.contenders import Gateway, Peer
from loadtest.harness import stack
from loadtest.harness.programs import from_conda
from loadtest.harness.servers import free_port, process, vllm
from vga_common.types import Json

_IGNORE_EOS = {"ignore_eos": True}


@contextmanager
def running(url: str) -> Iterator[Peer]:
    yield Peer(url, _served_model(url))


@contextmanager
def stock_vllm(model: str) -> Iterator[Peer]:
    """The fastest dtype, and otherwise only what it takes to start on a small machine."""
    room = [] if has_gpu() else ["--enforce-eager", "--kv-cache-memory-bytes", "2G"]
    with vllm(model, *hardware_flags(has_gpu())[:2], *room, "--max-model-len", "auto", stock=True) as url:
        yield Peer(url, model, pid=stack.child_serving(url).pid, endless=_IGNORE_EOS)


@contextmanager
def tuned_vllm(model: str, edge: int | None) -> Iterator[Peer]:
    """With the flags that `vga engine` chooses for this hardware."""
    smaller = ["--mm-processor-kwargs", json.dumps(_size(edge))] if edge else []
    flags = [*hardware_flags(has_gpu()), *smaller, "--max-model-len", "auto"]
    with vllm(model, *flags, stock=True, env=None if has_gpu() else ONE_PROCESS) as url:
        yield Peer(url, model, pid=stack.child_serving(url).pid, endless=_IGNORE_EOS)


@contextmanager
def transformers_serve(model: str, edge: int | None) -> Iterator[Peer]:
    """It batches only text models, and keeps nothing from one request to the next."""
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model]
    command += ["--device", hardware.device(), "--dtype", hardware.fastest_dtype(hardware.device())]
    command += ["--chat-template-kwargs", json.dumps({"processor_kwargs": _size(edge)})] if edge else []
    with _serving(command) as (url, pid):
        yield Peer(url, model, pid=pid, endless={"generation_config": json.dumps({"min_new_tokens": 100})})


@contextmanager
def llama_cpp(
    program: Path | None, model: Path | None, projector: Path | None, edge: int | None
) -> Iterator[Peer]:
    if not (model and projector):
        raise RuntimeError("It needs the base model as GGUF: give --gguf and --mmproj.")
    program = program or from_conda("llama-server", "llama.cpp", "9222")
    with tempfile.TemporaryDirectory() as folder:
        if edge:
            set_edge(projector := Path(shutil.copyfile(projector, Path(folder) / projector.name)), edge)
        command = [str(program.absolute()), "--model", str(model), "--mmproj", str(projector)]
        # Eight callers, or one long episode, share the context.
        command += ["--parallel", "8", "--kv-unified", "--ctx-size", "32768", "--flash-attn", "on"]
        with _serving(command) as (url, pid):
            yield Peer(url, _served_model(url), pid=pid, endless=_IGNORE_EOS)


def set_edge(projector: Path, edge: int) -> None:
    """llama.cpp has no option for it, and reads it from the projector's metadata."""
    keys, fields = gguf.Keys.ClipVision, gguf.GGUFReader(projector, "r+").fields
    stored = fields[keys.PREPROC_IMAGE_SIZE]
    # It would encode a lone tile twice, as the tile and as the overview. At 0 it makes only the overview.
    stored.parts[stored.data[0]][0] = edge if edge > fields[keys.IMAGE_SIZE].contents() else 0


@contextmanager
def gateway(model: str, engine: Peer | None = None) -> Iterator[Gateway]:
    with stack.gateway("--model", model, *(["--vllm-url", engine.url] if engine else [])) as (url, pid):
        yield Gateway(url, model, pid=pid, engine=engine)


@contextmanager
def vga_engine(model: str, options: Json) -> Iterator[Peer]:
    with vllm(model) as url:
        yield Peer(url, _served_model(url), options, stack.child_serving(url).pid)


@contextmanager
def _serving(command: Sequence[str]) -> Iterator[tuple[str, int]]:
    url = f"http://127.0.0.1:{(port := free_port())}"
    with process([*command, "--host", "127.0.0.1", "--port", str(port)], f"{url}/health") as pid:
        yield url, pid


def _size(edge: int) -> Json:
    return {"size": {"longest_edge": edge}}


def _served_model(url: str) -> str:
    return str(httpx.get(f"{url}/v1/models", trust_env=False).raise_for_status().json()["data"][0]["id"])
