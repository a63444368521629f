import json

import numpy as np
import pytest
import torch

from screens.grounding.locate.locator import Locator
from screens.grounding.locate.scorer import Decision, Scorer
from screens.language.embedding import Embedder
from tests.support.images import labels, read
from training.shipped.locator import __main__ as command
from training.shipped.locator.encoder import Encoder
from training.shipped.locator.glossary import read_glossary
from training.shipped.locator.scorer import Sample, fit_scorer
from training.shipped.locator.validation import Outcome, calibrate


def test_the_glossary_is_well_formed():
    glossary = read_glossary()
    assert len(glossary) > 500
    assert all(text.strip() and "|" not in text for c in glossary for text in (*c.labels, *c.requests))


def test_the_served_scorer_has_learnt_both_choosing_and_refusing():
    rng = np.random.default_rng(0)

    def sample():
        features = rng.normal(size=(6, 3)).astype(np.float32)
        best = int(features[:, 0].argmax())
        return Sample(features, (best,) if features[best, 0] > 1 else ())

    scorer = Scorer(fit_scorer([sample() for _ in range(1500)], networks=2, epochs=8))
    right = []
    for features, targets in (sample() for _ in range(200)):
        chances = scorer.probabilities(features)
        right.append(targets == ((chances.argmax(),) if chances.sum() > 0.5 else ()))
    assert np.mean(right) > 0.85


def test_calibration_recovers_the_odds_and_meets_the_precision():
    rng = np.random.default_rng(0)
    results = [
        Outcome(
            "text", Decision(0, np.array([x, 0, 0, 1], np.float32)), rng.random() < 1 / (1 + np.exp(-x / 2))
        )
        for x in rng.normal(2, 4, 4000)
    ]
    calibration = calibrate(results)
    assert calibration.element[0] == pytest.approx(0.5, abs=0.06)
    assert 0.9 < np.mean([r.right for r in results if calibration.judge(r.decision)[1]]) < 0.93


@pytest.mark.slow
def test_onnx_with_an_adapter_matches_torch():
    encoder = Encoder()
    texts = ["log out", "I forgot my password", "menu"]
    with torch.no_grad():
        plain = encoder(texts).numpy()
        for _, up in encoder.adapters:
            up.weight.normal_(std=0.05)
        adapted = encoder(texts).numpy()
    assert not np.allclose(plain, adapted, atol=1e-2)
    assert np.allclose(Embedder(encoder.adapter()).embed(texts), adapted, atol=1e-4)


@pytest.mark.slow
def test_the_command_fits_weights_that_load(tmp_path, monkeypatch, capsys):
    glossary = read_glossary()[:24]
    monkeypatch.setattr(command, "read_glossary", lambda: glossary)
    monkeypatch.setattr(command, "_EPOCHS", 60)
    rows = []
    for n in range(10):
        shown = [concept.labels[0] for concept in glossary[2 * n : 2 * n + 3]]
        (tmp_path / f"{n}.png").write_bytes(
            labels({text: (40, 200 + 100 * i) for i, text in enumerate(shown)})
        )
        requests = [
            {"kind": "text", "question": f"tap {text}", "boxes": [[0, 180 + 100 * i, 540, 250 + 100 * i]]}
            for i, text in enumerate(shown)
        ]
        requests.append({"kind": "absent", "question": "tap zebra", "boxes": []})
        said = {
            "statements": [{"text": f"{shown[0]} is shown", "true": True}],
            "questions": [{"question": "What is first?", "answer": shown[0]}],
        }
        rows.append(json.dumps({"image": f"{n}.png", "size": [540, 960], "requests": requests, **said}))
    (tmp_path / "labels.jsonl").write_text("\n".join(rows))

    command.main(tmp_path, [tmp_path / "labels.jsonl"], out=tmp_path / "weights", ablate=True)

    assert "| Without spelling |" in capsys.readouterr().out
    screen = read({"Orders": (40, 200), "Wallet": (40, 300)})
    assert Locator(tmp_path / "weights").rank(screen, "tap wallet")[0][0].text == "Wallet"


def test_a_missing_screenshot_is_named(tmp_path):
    (tmp_path / "labels.jsonl").write_text('{"image": "gone.png", "size": [1, 1], "requests": []}')
    with pytest.raises(SystemExit, match=r"gone\.png"):
        command.main(tmp_path, [tmp_path / "labels.jsonl"], out=tmp_path / "weights")
