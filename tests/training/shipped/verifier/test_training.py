import gc
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from screens import runtime
from screens.grounding.layout import Layout
from screens.grounding.resolver.inputs import names, windows
from screens.language.encoder import WIDTH, Encoder
from screens.language.tokens import LABEL_TOKENS, REQUEST_TOKENS
from training.shipped.verifier.data.pages import read_blocks, sketched
from training.shipped.verifier.encoding import train_encoder
from training.shipped.verifier.export import export
from training.shipped.verifier.resolving import train_resolver


@pytest.mark.slow
def test_what_is_exported_after_two_steps_computes_what_was_trained(tmp_path, monkeypatch, request):
    request.addfinalizer(gc.unfreeze)
    (block,) = islice(read_blocks("sketched"), 1)
    pages = []

    def draw(random):
        pages.append(sketched(block.sketch, block.requests, random))
        return pages[-1]

    menus = SimpleNamespace(pairs=lambda *_: [("book a crossing", "Tickets"), ("turn back", "Return")])
    mixture = SimpleNamespace(page=draw, menus=menus)
    tuned = train_encoder(mixture, 2, tmp_path / "encoder.pt")
    resolver = train_resolver(tuned, mixture, 2, tmp_path / "resolver.pt")
    with torch.no_grad():  # Two warm-up steps move the encoder too little to show a change that was lost.
        for weight in tuned.tuned.values():
            weight += 0.003 * torch.randn_like(weight)
    export(tuned, resolver, tmp_path)
    monkeypatch.setattr("screens.language.encoder.WEIGHTS", tmp_path / "encoder.onnx")
    encoder = Encoder()

    (window,) = windows(Layout(pages[-1].document), pages[-1].size)
    (asked,) = encoder.encode(["The ferry costs less than $5"], REQUEST_TOKENS)
    strings = encoder.encode([tokens.text for tokens in window.strings], LABEL_TOKENS)
    inputs = {
        "clauses": asked.outputs[None, :, :WIDTH],
        "present": np.ones((1, len(asked.outputs)), np.float32),
        "tokens": np.concatenate([string.outputs[:, :WIDTH] for string in strings]),
        **window.arrays,
        **{name: array[None] for name, array in window.matches(asked.tokens).items()},
    }
    served = [one.outputs for one in (asked, *strings)]
    served += runtime.run_all(runtime.session(tmp_path / "resolver.onnx", names()), **inputs)
    with torch.no_grad():
        trained = tuned.encode([asked.tokens, *window.strings])
        trained += resolver(**{name: torch.from_numpy(array) for name, array in inputs.items()})
    for ours, theirs in zip(served, trained, strict=True):
        np.testing.assert_allclose(ours, theirs.numpy(), atol=0.02)
    with pytest.raises(RuntimeError, match="other inputs or outputs"):
        runtime.session(tmp_path / "resolver.onnx", names()[::-1])
