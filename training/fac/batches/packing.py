"""Packs the samples about one screen into a prefix tree, so that their shared start is computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from training.fac.batches.encoding import Encoded, Ints


class ImageRef(NamedTuple):
    path: Path
    content_id: str
    single: bool


@dataclass(frozen=True, eq=False)
class Pack:
    """The tree in depth-first order. A token attends to its ancestors, as it would in its own sample."""

    image: ImageRef | None
    ids: Ints
    positions: Ints
    ends: Ints
    """Where each token's descendants end."""
    sources: Ints
    targets: Ints
    """Token `sources[i]` must predict `targets[i]`."""
    lengths: tuple[int, ...]
    """How many of the targets are each sample's, in the order that the samples were given."""

    @property
    def branches(self) -> bool:
        return bool(self.ends.min() < len(self.ids))


def pack(image_ref: ImageRef | None, samples: Sequence[Encoded]) -> Pack:
    # A sample's last token is never an input. Sorting puts samples with the same start side by side.
    inputs = [sample.ids[:-1] for sample in samples]
    ids, positions, ends = np.zeros((3, sum(map(len, inputs))), np.int32)
    sources = {}
    size, previous, path = 0, ids[:0], ids[:0]
    for index in sorted(range(len(samples)), key=lambda index: inputs[index].tobytes()):
        tokens = inputs[index]
        shared = _shared(tokens, previous)
        start, size = size, size + len(tokens) - shared
        ids[start:size], positions[start:size] = tokens[shared:], np.arange(shared, len(tokens))
        previous, path = tokens, np.concatenate([path[:shared], np.arange(start, size, dtype=np.int32)])
        ends[path] = size
        sources[index] = path[samples[index].answers - 1]
    return Pack(
        image_ref,
        ids[:size].copy(),
        positions[:size].copy(),
        ends[:size].copy(),
        np.concatenate([sources[index] for index in range(len(samples))]),
        np.concatenate([sample.ids[sample.answers] for sample in samples]),
        tuple(len(sample.answers) for sample in samples),
    )


def groups(samples: Sequence[Encoded], max_tokens: int, max_samples: int) -> Iterator[slice]:
    """Runs of samples whose pack keeps within both limits."""
    start = size = 0
    for index, sample in enumerate(samples):
        shared = max((_shared(sample.ids[:-1], other.ids[:-1]) for other in samples[start:index]), default=0)
        size += len(sample.ids) - 1 - shared
        if index > start and (size > max_tokens or index - start == max_samples):
            yield slice(start, index)
            start, size = index, len(sample.ids) - 1
    if samples:
        yield slice(start, len(samples))


def _shared(first: Ints, second: Ints) -> int:
    length = min(len(first), len(second))
    return int(np.append(first[:length] != second[:length], True).argmax())
