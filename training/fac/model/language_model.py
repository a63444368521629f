"""The connector and the language model: the part that is trained, and its loss on a pack."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint
from transformers import AutoModelForImageTextToText
from transformers.utils.logging import disable_progress_bar

from screens.prompt.families import load_family
from training.fac.batches.packing import Pack
from training.fac.config import Config, Dtype, Lora
from training.fac.model.architectures import Architecture, Tensors, architecture_of
from training.fac.model.tower import Tower
from vga_common.errors import InputError


class TrainableModel(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, network: Any, architecture: Architecture, recompute_above: int | None = None) -> None:
        super().__init__()
        self.network, self._architecture, self._recompute_above = network, architecture, recompute_above
        self.adapter_config: Any = None
        # The gradient checkpointing of transformers takes all layers or none, whatever a pass's length.
        for depth, layer in enumerate(self.language.layers if recompute_above is not None else (), 1):
            layer.forward = partial(self._run_layer, layer.forward, depth / len(self.language.layers))

    @property
    def language(self) -> Any:
        return getattr(self.network.model, self._architecture.language)

    def trainable_weights(self) -> Tensors:
        """The weights that training changes, under the names that transformers gives them."""
        return {name: weight for name, weight in self.network.named_parameters() if weight.requires_grad}

    def embed(self, ids: Any, encoded: Tensors | None) -> Any:
        embeddings = self.language.embed_tokens(ids)
        if not encoded:
            return embeddings
        features = self._architecture.connect(self.network.model, encoded).to(embeddings.dtype)
        return embeddings.index_put((ids == self.network.config.image_token_id,), features)

    def forward(self, pack: Pack, encoded: Tensors | None) -> Any:
        """The logits of the answer tokens alone."""
        device = self.network.lm_head.weight.device
        ids, positions, sources, ends = (
            torch.as_tensor(array, device=device).long()
            for array in (pack.ids, pack.positions, pack.sources, pack.ends)
        )
        embeddings = self.embed(ids, encoded)
        # FSDP needs every process to have gradients for the same weights, whichever view it was given.
        for name, weight in self.network.model.named_parameters():
            if weight.requires_grad and not name.startswith(self._architecture.language):
                embeddings = embeddings + 0 * weight.flatten()[0]
        mask = None  # No mask means a causal one, which lets a GPU use its fastest kernel.
        if pack.branches:
            query = torch.arange(len(ids), device=device)[:, None]
            mask = ((query >= query.T) & (query < ends))[None, None]
        states = self.language(
            inputs_embeds=embeddings[None], attention_mask=mask, position_ids=positions[None], use_cache=False
        ).last_hidden_state
        return self.network.lm_head(states[0, sources])

    def adapt(self, lora: Lora) -> None:
        from peft import LoraConfig, inject_adapter_in_model

        count = len(self.language.layers)
        if (lora.top_layers or 0) > count:
            raise InputError(f"lora.top_layers is {lora.top_layers}, but the model has {count} layers.")
        layers = "|".join(map(str, range(count - (lora.top_layers or count), count)))
        targets = rf"model\.{self._architecture.language}\.layers\.({layers})\..*_proj"
        if not lora.top_layers:
            targets += rf"|model\.{self._architecture.connector}\.(linear_.|.*\.proj)"
        self.adapter_config = LoraConfig(r=lora.rank, lora_alpha=lora.alpha, target_modules=targets)
        inject_adapter_in_model(self.adapter_config, self.network)
        for weight in self.trainable_weights().values():
            weight.data = weight.data.float()

    def _run_layer(self, run: Any, depth: float, states: Any, **options: Any) -> Any:
        if depth * states.shape[1] > (self._recompute_above or 0):
            return checkpoint(run, states, use_reentrant=False, **options)
        return run(states, **options)


def token_losses(logits: Any, pack: Pack) -> Any:
    targets = torch.as_tensor(pack.targets, device=logits.device).long()
    return torch.nn.functional.cross_entropy(logits.float(), targets, reduction="none")


def default_dtype() -> Dtype:
    """Cards before Ampere, and most CPUs, only emulate bfloat16."""
    native = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bfloat16" if native else "float32"


def load_network(folder: Path, dtype: str) -> Any:
    disable_progress_bar()
    return AutoModelForImageTextToText.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, attn_implementation="sdpa"
    )


def load_frozen(folder: Path, cache: Path | None) -> tuple[Tower, TrainableModel]:
    """Loads a model for analysis, in the form that training runs it in."""
    architecture = architecture_of(load_family(folder))
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = load_network(folder, default_dtype()).requires_grad_(False)
    return Tower(network, folder, device, cache), TrainableModel(network, architecture).to(device).eval()


def prepare(
    network: Any, base: Path, config: Config, device: Any, cache: Path
) -> tuple[Tower, TrainableModel]:
    """Splits off the tower. The rest stays on the CPU, since each process moves only its own shard."""
    tower = Tower(network, base, device, cache if config.cache_tower else None)
    model = TrainableModel(network, architecture_of(load_family(base)), config.recompute_above)
    if config.lora:
        torch.manual_seed(config.seed)
        model.adapt(config.lora)
    return tower, model.train()
