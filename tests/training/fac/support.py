"""A small job on the example screen, and a random SmolVLM."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from app.cli.main import cli
from model_store.resolve import resolve
from training.fac.config import read_config
from training.fac.losses import read_losses

CONFIGS = Path(__file__).parents[3] / "training" / "configs"
SMOLVLM = "HuggingFaceTB/SmolVLM-500M-Instruct"


def vga(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def sample(*turns, image="order.png", **extra):
    turns = [f"<image>\n{turns[0]}" if image else turns[0], *turns[1:]]
    conversations = [{"from": ("human", "gpt")[i % 2], "value": text} for i, text in enumerate(turns)]
    return {"image": image, "conversations": conversations, **extra}


FOUNDATION = [sample("Describe it.", "An order."), sample("Bounds?", "<0.1, 0.2>", image="wide.png")]
ADVANCED = [
    sample("What is the total?", "$24.50", "And the fee?", "$2.50"),
    sample("What is the title?", "Your order", task="answer"),
    sample("What colour is it?", "White.", image="wide.png"),
    sample("Say hello.", "Hello.", image=None),
]


@dataclass
class Job:
    folder: Path

    @classmethod
    def create(cls, folder, base, cache):
        from PIL import Image

        folder.mkdir(exist_ok=True)
        shutil.copy(CONFIGS / "smoke" / "order.png", folder)
        Image.radial_gradient("L").resize((600, 100)).save(folder / "wide.png")
        (folder / "cache").symlink_to(cache)
        job = cls(folder)
        job.write("foundation.json", FOUNDATION)
        job.write("advanced.json", ADVANCED)
        job.write("job.yaml", {"name": "tuned", "base": str(base), "one_view_share": 1, "dtype": "float32"})
        return job.staged()

    @property
    def config(self):
        return read_config(self.folder / "job.yaml")

    def write(self, name, value):
        (self.folder / name).write_text(json.dumps(value))

    def set(self, **changes):
        path = self.folder / "job.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | changes))
        return self

    def staged(self, **changes):
        stage = {"learning_rate": 0.001, "batch_size": 2} | changes
        return self.set(
            stages=[{"name": n, "data": [f"{n}.json"], **stage} for n in ("foundation", "advanced")]
        )

    def arguments(self, out="run"):
        paths = {"out": out, "store": "store", "cache": "cache"}
        options = [f"--{option}={self.folder / name}" for option, name in paths.items()]
        return ["train", str(self.folder / "job.yaml"), "--workers=1", *options]

    def train(self, out="run"):
        return vga(*self.arguments(out))

    def stop_after(self, steps):
        from training.fac.trainer import Trainer

        step, calls = Trainer.step, iter(range(steps))
        with pytest.MonkeyPatch.context() as patch, pytest.raises(StopIteration):
            patch.setattr(Trainer, "step", lambda *args, **options: (next(calls), step(*args, **options))[1])
            self.train()

    def losses(self, out="run"):
        return [step.loss for step in read_losses(self.folder / out)]

    def weights(self, out="run"):
        from safetensors.torch import load_file

        return load_file(self.folder / out / "export" / "model.safetensors")


def tiny_smolvlm(folder):
    """The real tokenizer, template and processor around two narrow layers."""
    import torch
    from transformers import AutoConfig, AutoModelForImageTextToText

    real = resolve(SMOLVLM, weights=False).folder
    shutil.copytree(real, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    processor = json.loads((real / "preprocessor_config.json").read_text()) | {"size": {"longest_edge": 1024}}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    config = AutoConfig.from_pretrained(real)
    narrow = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1, "initializer_range": 0.2}
    config.vision_config.update(narrow | {"num_hidden_layers": 1})
    config.text_config.update(narrow | {"num_hidden_layers": 2, "num_key_value_heads": 1, "head_dim": 16})
    torch.manual_seed(0)
    AutoModelForImageTextToText.from_config(config, dtype="float32").save_pretrained(folder)
    shutil.copy(real / "generation_config.json", folder)
    return folder
