"""Safetensors files as streams. The library checks a file, but reads and writes only whole tensors."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from safetensors import SafetensorError, safe_open

from model_store.streams import Chunk, Source, read_range
from vga_common.errors import InputError


@dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: tuple[int, ...]
    size: int
    # `read` takes the size of a chunk as an optional argument.
    read: Callable[..., Iterable[Chunk]]


def read_tensors(path: Path) -> dict[str, Tensor]:
    """The file's tensors in the order stored. Only its header is read."""
    try:
        with safe_open(path, "numpy"), path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(length))
    except SafetensorError as error:
        raise InputError(
            f"{path} is not a whole safetensors file ({error}). It may be cut short, or a Git LFS pointer."
        ) from error
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        start, end = entry["data_offsets"]
        read = partial(read_range, path, 8 + length + start, end - start)
        tensors[name] = Tensor(entry["dtype"], tuple(entry["shape"]), end - start, read)
    return tensors


def tensor_file(path: str, tensors: Mapping[str, Tensor]) -> Source:
    header: dict[str, object] = {"__metadata__": {"format": "pt"}}
    offset = 0
    for name, tensor in tensors.items():
        header[name] = {
            "dtype": tensor.dtype,
            "shape": tensor.shape,
            "data_offsets": [offset, offset + tensor.size],
        }
        offset += tensor.size
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)  # Padding keeps the tensors aligned.

    def read() -> Iterator[Chunk]:
        yield len(text).to_bytes(8, "little") + text
        for tensor in tensors.values():
            yield from tensor.read()

    return Source(path, 8 + len(text) + offset, read)
