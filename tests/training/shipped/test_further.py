import pytest
import torch

from screens.runtime import WEIGHTS
from training.shipped.onnx_file import stored
from training.shipped.perception import export as perception
from training.shipped.verifier import export as verifier


@pytest.mark.slow
def test_the_shipped_weights_come_back_whole_to_be_trained_further(tmp_path):
    perception.export(perception.imported(WEIGHTS), tmp_path)
    verifier.export(*verifier.imported(WEIGHTS), tmp_path)
    for name in ("detector", "relations", "encoder", "resolver"):
        torch.testing.assert_close(stored(tmp_path / f"{name}.onnx"), stored(WEIGHTS / f"{name}.onnx"))
